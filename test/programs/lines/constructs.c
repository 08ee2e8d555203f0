// Every kind of construct, in calls that the optimizer copies but that are not tail calls.
#include <omp.h>

// clang warns about the code that it generates for a taskloop.
#pragma GCC diagnostic ignored "-Wsign-conversion"

static volatile int sink;
static omp_lock_t lock;

__attribute__((noinline)) static void work(int value)
{
    sink = value;
}

__attribute__((noinline)) static void worksharing(int n)
{
#pragma omp parallel // @region
    {
        work(0);
#pragma omp for schedule(static) // @static
        for (int i = 0; i < n; i++)
            work(i);

#pragma omp for schedule(dynamic) ordered // @dynamic
        for (int i = 0; i < n; i++) {
            work(i);
#pragma omp ordered // @ordered
            work(i);
        }

#pragma omp sections // @sections
        {
#pragma omp section
            work(1);
#pragma omp section
            work(2);
        }

#pragma omp single // @single
        work(3);

#pragma omp masked // @masked
        work(4);

#pragma omp barrier // @barrier
        work(5);

#pragma omp critical // @critical
        work(6);

        omp_set_lock(&lock); // @lock
        omp_unset_lock(&lock);
        work(7);
    }
    work(8);
}

__attribute__((noinline)) static void combined(int n)
{
    work(0);
#pragma omp parallel for schedule(dynamic) // @combined
    for (int i = 0; i < n; i++)
        work(i);
    work(1);
}

__attribute__((noinline)) static void tasking(int n)
{
#pragma omp taskgroup // @taskgroup
    {
        work(0);
#pragma omp task // @outer_task
        {
#pragma omp task // @inner_task
            work(n);
#pragma omp taskwait // @taskwait
            work(1);
        }
    }

#pragma omp taskloop num_tasks(2) // @first_taskloop
    for (unsigned long i = 0; i < 8; i++)
        work(n);

#pragma omp taskloop num_tasks(3) // @second_taskloop
    for (unsigned long i = 0; i < 8; i++)
        work(-n);
    work(2);
}

__attribute__((always_inline)) static inline void inlined(void)
{
#pragma omp parallel // @inlined
    work(0);
}

__attribute__((noinline)) static void unrolled(void)
{
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
#pragma omp parallel // @unrolled
        work(i);
    }
    inlined();
    work(1);
}

int main(int argc, char **argv)
{
    (void)argv;
    int n = 8 * argc;
    omp_init_lock(&lock);
    worksharing(n);
    combined(n);
    inlined();
    unrolled();
#pragma omp parallel // @main
    {
        if (omp_get_thread_num() == 0)
            tasking(n);
    }
    return 0;
}
