int main(void)
{
    long sum = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : sum) // @loop
    for (int i = 0; i < 2000000; i++)
        sum += i;
    return sum == 0;
}
