// Warms a rod on a device. Every step copies both arrays there, and one back; with an argument, the
// arrays stay on the device.
#include <stdio.h>
#include <stdlib.h>

enum {
    CELLS = 1 << 20,
    STEPS = 40
};

int main(int argc, char **argv)
{
    (void)argv;
    double *heat = calloc(CELLS, sizeof *heat), *source = malloc(CELLS * sizeof *source);
    for (int i = 0; i < CELLS; i++)
        source[i] = i % 100;

#pragma omp target data map(to : source[0 : CELLS]) map(tofrom : heat[0 : CELLS]) if (argc > 1)
    for (int step = 0; step < STEPS; step++) {
#pragma omp target map(to : source[0 : CELLS]) map(tofrom : heat[0 : CELLS])
        for (int i = 0; i < CELLS; i++)
            heat[i] += 0.1 * (source[i] - heat[i]);
    }
    printf("%.3f\n", heat[42]);
    free(heat);
    free(source);
    return 0;
}
