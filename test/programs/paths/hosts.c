// Tasks are created in one user region and run in another, or in none. Prints each part's own time.
#include <omp.h>
#include <ompscope.h>
#include <stdio.h>
#include <unistd.h>

static _Atomic int is_done;

static void nap(const char *label)
{
    double begin = omp_get_wtime();
    usleep(100000);
    printf("%s %.0f\n", label, (omp_get_wtime() - begin) * 1e9);
}

static void create(void)
{
    ompscope_begin("create");
    nap("create");
#pragma omp task
    nap("task");
    ompscope_end();
}

int main(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        create();
        ompscope_begin("finish");
        nap("finish");
#pragma omp taskwait
        ompscope_end();
        create();
#pragma omp taskwait
        is_done = 1;
    } else {
        while (!is_done) // takes no task
            usleep(1000);
    }
    return 0;
}
