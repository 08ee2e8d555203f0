// Kernels of a known length, and copies of a known size: `known CASE`. check.py has the same
// numbers.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    KERNELS = 10,
    BYTES = 8 << 20,
    THREADS = 4,
    TINY_KERNELS = 20000,
    LONGEST_FLUSH_PAUSE_US = 1000000,
};
#define KERNEL_SECONDS 0.02

static char input[BYTES], output[BYTES];

static void spin(void)
{
    for (double start = omp_get_wtime(); omp_get_wtime() - start < KERNEL_SECONDS;)
        ;
}

static void steady(void)
{
    for (int kernel = 0; kernel < KERNELS; kernel++) {
#pragma omp target map(to : input[0 : BYTES]) map(from : output[0 : BYTES / 2])
        {
            spin();
            output[0] = input[0];
        }
    }
}

static void overlapping(void)
{
    for (int kernel = 0; kernel < KERNELS; kernel++) {
#pragma omp target nowait
        spin();
    }
#pragma omp taskwait
}

static void storm(void)
{
#pragma omp parallel for num_threads(THREADS)
    for (int kernel = 0; kernel < TINY_KERNELS; kernel++) {
#pragma omp target
        {
        }
    }
}

static void routines(void)
{
    int host = omp_get_initial_device();
    void *copy = omp_target_alloc(BYTES, 0);
    omp_target_memcpy(copy, input, BYTES, 0, 0, 0, host);
    omp_target_memcpy(output, copy, BYTES / 2, 0, 0, host, 0);
    omp_target_free(copy, 0);
}

static void unchanged(void)
{
    for (int kernel = 0; kernel < KERNELS; kernel++) {
#pragma omp target map(tofrom : input[0 : 1024])
        if (!input[0])
            spin();
    }
}

static void crash(void)
{
    steady();
    usleep(LONGEST_FLUSH_PAUSE_US);
#pragma omp target
    spin();
    abort();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"steady", steady},     {"overlapping", overlapping}, {"storm", storm},
                 {"routines", routines}, {"unchanged", unchanged},     {"crash", crash}};
    double began = omp_get_wtime();
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    printf("%.0f\n", (omp_get_wtime() - began) * 1e9);
    return 0;
}
