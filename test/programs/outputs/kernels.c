// kernels COUNT: runs so many small target regions, each with a copy either way.
#include <stdlib.h>

int main(int argc, char **argv)
{
    static double values[1000];
    for (long round = 0; argc > 1 && round < strtol(argv[1], NULL, 10); round++) {
#pragma omp target map(values) // @kernel
        for (int i = 0; i < 1000; i++)
            values[i]++;
    }
    return 0;
}
