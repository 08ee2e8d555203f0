// Kernels of a known length, and copies of a known size. check.py has the same numbers.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    KERNELS = 10,
    BYTES = 8 << 20
};
#define KERNEL_SECONDS 0.02

int main(void)
{
    char *input = calloc(BYTES, 1), *output = calloc(BYTES, 1);
    double began = omp_get_wtime();
    for (int kernel = 0; kernel < KERNELS; kernel++) {
#pragma omp target map(to : input[0 : BYTES]) map(from : output[0 : BYTES / 2])
        {
            for (double start = omp_get_wtime(); omp_get_wtime() - start < KERNEL_SECONDS;)
                ;
            output[0] = input[0];
        }
    }
    printf("%.0f\n", (omp_get_wtime() - began) * 1e9);
    free(input);
    free(output);
    return 0;
}
