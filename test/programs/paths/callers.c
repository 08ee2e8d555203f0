// One region, and tasks, under several callers.
#include "../numbers/stopwatch.h"

#define CALLED static __attribute__((noinline))
// Keeps the call before it from becoming a jump.
#define STAY() __asm__ volatile("")

static atomic_int sink;

CALLED void kernel(long ms)
{
#pragma omp parallel num_threads(2) // @kernel
    doze(ms);
    STAY();
}

static inline __attribute__((always_inline)) void inlined(void)
{
    kernel(10); // @in_inlined
}

CALLED void solve(void)
{
    inlined(); // @in_solve
    STAY();
}

CALLED void assemble(void)
{
    kernel(40); // @in_assemble
    STAY();
}

CALLED void library(void)
{
    for (volatile int i = 0; i < 3; i++)
        solve();
    assemble();
    STAY();
}

CALLED void spawn(void)
{
#pragma omp task // @task
    {
        kernel(5); // @in_task
        STAY();
    }
#pragma omp task if (0) // @undeferred
    {
        solve();
        STAY();
    }
    STAY();
}

CALLED void team(int is_parallel)
{
#pragma omp parallel num_threads(2) if (is_parallel) // @team
    {
        spawn(); // @in_team
        STAY();
    }
    STAY();
}

CALLED void continued(void)
{
    team(1);
    STAY();
}

CALLED void serialized(void)
{
    team(sink);
    STAY();
}

CALLED int fibonacci(int n)
{
    int first = 0, second = 0;
    if (n < 2)
        return n;
#pragma omp task shared(first) // @first
    first = fibonacci(n - 1);
#pragma omp task shared(second)
    second = fibonacci(n - 2);
#pragma omp taskwait
    return first + second;
}

CALLED void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        kernel(0);
    STAY();
}

CALLED void recursive(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    sink = fibonacci(18);
    descend(100);
    descend(2000);
    STAY();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"library", library},
        {"continued", continued},
        {"serialized", serialized},
        {"recursive", recursive},
        {NULL, NULL},
    };
    int status = run_scenario(scenarios, argc, argv);
    STAY();
    return status;
}
