// Prints which thread ran each iteration of ordered and doacross loops with static chunks.
#include <omp.h>
#include <stdio.h>

static char owners[13];

static void own(int i)
{
    owners[i] = (char)('0' + omp_get_thread_num());
}

int main(int argc, char **argv)
{
    (void)argv;
    unsigned long long count = 11 + (unsigned)argc;
    omp_set_num_threads(3);
#pragma omp parallel for ordered schedule(static, 1)
    for (int i = 0; i < 12; i++)
#pragma omp ordered
        own(i);
    puts(owners);
#pragma omp parallel for ordered schedule(static, 2)
    for (unsigned long long i = 0; i < count; i++)
#pragma omp ordered
        own((int)i);
    puts(owners);
#pragma omp parallel for ordered schedule(static, 1)
    for (int i = 11; i >= 0; i--)
#pragma omp ordered
        own(i);
    puts(owners);
#pragma omp parallel
    for (int round = 0; round < 2; round++) {
#pragma omp for ordered(1) schedule(static, 1)
        for (int i = 0; i < 12; i++) {
#pragma omp ordered depend(sink : i - 1)
            own(i);
#pragma omp ordered depend(source)
        }
#pragma omp single
        puts(owners);
    }
}
