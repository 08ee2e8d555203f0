// Two directives that the optimizer turns into one call of the runtime.
static volatile int sink;

__attribute__((noinline)) static void choose(int choice) // @function
{
    if (choice) { // NOLINT(bugprone-branch-clone): the check doesn't look inside regions
#pragma omp parallel
        sink = 1;
    } else {
#pragma omp parallel
        sink = 2;
    }
    sink = 3;
}

int main(void)
{
    choose(sink);
    choose(sink);
    return 0;
}
