// User regions among the callers: inlined, recursive, left open, and open across a fork.
#include <ompscope.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int sink;

static inline __attribute__((always_inline)) void solve(void)
{
    ompscope_begin("phase");
#pragma omp parallel num_threads(2)
    ompscope_begin("left open");
#pragma omp parallel num_threads(2) // @after
    sink = 1;
    ompscope_end();
}

static __attribute__((noinline)) void split(int depth)
{
    OMPSCOPE_SCOPE("split"); // @split
    if (depth == 0)
        return;
#pragma omp task
    split(depth - 1);
#pragma omp task
    split(depth - 1);
#pragma omp taskwait
}

static __attribute__((noinline)) void halve(int depth)
{
    OMPSCOPE_SCOPE("halve"); // @halve
    if (depth == 0)
        return;
    halve(depth - 1);
    halve(depth - 1);
}

int main(void)
{
    solve();
#pragma omp parallel num_threads(2)
#pragma omp single
    split(11);
    halve(11);
    ompscope_begin("parent");
    if (fork() == 0) {
#pragma omp parallel num_threads(2) // @child
        sink = 2;
        exit(0);
    }
    wait(NULL);
    ompscope_end();
    return 0;
}
