// The common constructs, through entry points that libomp has had since version 14.
// Given an argument, it aborts afterwards.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static _Atomic int total;

int main(int argc, char **argv)
{
    (void)argv;
    omp_lock_t lock;
    omp_init_lock(&lock);
    for (int round = 0; round < 3; round++) {
#pragma omp parallel num_threads(2) // @parallel
        {
#pragma omp for // @loop
            for (int i = 0; i < 10; i++)
                total++;
#pragma omp single // @single
            total++;
#pragma omp masked // @masked
            {
#pragma omp taskgroup // @taskgroup
                for (int i = 0; i < 4; i++) {
#pragma omp task // @task
                    total++;
                }
#pragma omp taskwait // @taskwait
            }
#pragma omp barrier // @barrier
            total++;
#pragma omp critical // @critical
            total++;
            omp_set_lock(&lock); // @lock
            omp_unset_lock(&lock);
            total++;
        }
    }
    if (argc > 1)
        abort();
    omp_destroy_lock(&lock);
    printf("%d\n", total);
    return 0;
}
