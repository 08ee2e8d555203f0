// Without optimization, clang gives the calls that start these tasks line 0.
static int first, second;

int main(void)
{
    first = second = 1;
#pragma omp target nowait map(tofrom : first) // @first
    first++;
#pragma omp target nowait map(tofrom : second) device(1) // @second
    second++;
#pragma omp taskwait
#pragma omp target enter data nowait map(to : first) depend(out : first) // @enter
#pragma omp target update from(first) depend(inout : first)              // @update
#pragma omp taskwait
    return first + second - 4;
}
