// Leagues in kernels on the host device, and serial code after them.
#include <unistd.h>

static __attribute__((noinline)) void waited(void)
{
#pragma omp target teams distribute parallel for // @waited
    for (int i = 0; i < 2; i++)
        usleep(50000);
}

static __attribute__((noinline)) void deferred(void)
{
#pragma omp target teams distribute parallel for nowait // @deferred
    for (int i = 0; i < 2; i++)
        usleep(50000);
#pragma omp taskwait
}

int main(void)
{
    for (volatile int i = 0; i < 2; i++) {
        waited();
        deferred();
    }
#pragma omp parallel // @after
    usleep(1);
    return usleep(100000);
}
