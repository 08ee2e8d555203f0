// critical_path: tasks filter the blocks of a signal. They share one scratch buffer, and the
// dependence on it makes a chain of what could run side by side.
#include "example.h"

#include <math.h>
#include <stdio.h>

enum {
    BLOCKS = 256,
    SAMPLES = 1024,
    TAPS = 384,
};

static double scratch[BLOCKS][SAMPLES], power[BLOCKS];

static void filter(int block, double *smoothed)
{
    for (int sample = 0; sample < SAMPLES; sample++) {
        smoothed[sample] = 0;
        for (int tap = 0; tap < TAPS; tap++)
            smoothed[sample] += sin(1e-3 * (block * SAMPLES + sample + tap)) / (double)TAPS;
    }
    for (int sample = 0; sample < SAMPLES; sample++)
        power[block] += smoothed[sample] * smoothed[sample];
}

int main(int argc, char **argv)
{
    bool has_own_buffers = is_fixed(argc, argv);
#pragma omp parallel
#pragma omp single
    for (int block = 0; block < BLOCKS; block++) {
        double *buffer = scratch[has_own_buffers ? block : 0];
#pragma omp task depend(inout : buffer[0]) // @fault
        filter(block, buffer);
    }
    double total = 0;
    for (int block = 0; block < BLOCKS; block++)
        total += power[block];
    printf("power: %.1f\n", total);
    return 0;
}
