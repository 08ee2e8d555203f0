// Constructs that end their function, so that the optimizer enters the runtime with a jump.
#include <omp.h>

#define SEPARATE __attribute__((noinline))

static volatile int sink;

SEPARATE static void work(int value)
{
    sink = value;
}

SEPARATE static void direct(void)
{
#pragma omp parallel // @direct
    work(1);
}

SEPARATE static void last_link(void)
{
#pragma omp parallel // @chained
    work(2);
}

SEPARATE static void first_link(void)
{
    work(3);
    last_link();
}

SEPARATE static void pointed_to(void)
{
#pragma omp parallel // @pointed_to
    work(4);
}

static void (*volatile pointer)(void) = pointed_to;

SEPARATE static void orphaned_barrier(void)
{
    work(5);
#pragma omp barrier // @orphaned
}

SEPARATE static void orphaned_loop(int n)
{
#pragma omp for // @loop
    for (int i = 0; i < n; i++)
        work(i);
}

SEPARATE static void bodies(void)
{
#pragma omp parallel // @outer
    {
        work(6);
#pragma omp parallel // @nested
        {
            work(7);
#pragma omp barrier // @ends_region
        }
    }

#pragma omp parallel // @tasks
    {
#pragma omp task // @parent
        {
#pragma omp task // @child
            work(8);
#pragma omp taskwait // @ends_task
        }
    }
}

SEPARATE static void left(void)
{
#pragma omp parallel // @left
    work(9);
}

SEPARATE static void right(void)
{
#pragma omp parallel // @right
    work(10);
}

SEPARATE static void either(int choice)
{
    if (choice)
        left();
    else
        right();
}

int main(void)
{
    direct();
    first_link();
    pointer();
    bodies();
    either(sink);    // @ambiguous
#pragma omp parallel // @main
    {
        orphaned_barrier();
        orphaned_loop(8 + omp_get_level());
        work(11);
    }
    return 0;
}
