// One edge of each sort. The tasks that say "aside" are not on the critical path.
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

static void work(const char *name, unsigned milliseconds)
{
    double start = omp_get_wtime();
    usleep(milliseconds * 1000);
    printf("%s %.0f\n", name, (omp_get_wtime() - start) * 1e9);
}

int main(void)
{
    int data = 0;
#pragma omp parallel
#pragma omp single
    {
#pragma omp task depend(out : data) // @write
        work("write", 40);
#pragma omp taskwait depend(in : data)
#pragma omp task depend(in : data) // @long_read
        work("long_read", 100);
#pragma omp task depend(in : data)
        work("aside", 20);
#pragma omp task depend(inout : data) // @update
        work("update", 40);
#pragma omp taskwait
#pragma omp taskgroup
        {
#pragma omp task
            {
#pragma omp task // @grandchild
                work("grandchild", 100);
                work("aside", 20);
            }
        }
#pragma omp task if (0) // @undeferred
        work("undeferred", 40);
    }
    return data;
}
