// User regions. Also valid C++.
#include <ompscope.h>
#include <stdio.h>
#include <time.h>

static void nap(void)
{
    struct timespec time = {0, 50000000};
    nanosleep(&time, NULL);
}

static int leave_early(int early)
{
    OMPSCOPE_SCOPE("scope"); // @scope
    if (early)
        return 1;
    nap();
    return 0;
}

int main(int argc, char **argv)
{
    char name[16];
    ompscope_begin("outer"); // @outer
    nap();
    for (int step = 0; step < 6; step++) {
        snprintf(name, sizeof name, "step %d", step % 2);
        ompscope_begin(name); // @step
        ompscope_end();
    }
#pragma omp parallel num_threads(2) // @parallel
    {
        ompscope_begin(argc > 1 ? argv[1] : "inner"); // @inner
#pragma omp task
        leave_early(0);
#pragma omp barrier
        ompscope_end();
    }
    printf("%d\n", leave_early(1));
    ompscope_end();
    return 0;
}
