// lock_contention: a histogram of how soon points leave the Mandelbrot set. Only the counting
// needs the critical section, but the search for the bin is inside it too.
#include "example.h"

#include <stdio.h>

enum {
    SIZE = 300,
    MOST_STEPS = 12000,
    BINS = 16,
};

static int bin_of(int row, int column)
{
    double real = 2.5 * column / (double)SIZE - 2, imaginary = 2.5 * row / (double)SIZE - 1.25;
    double x = 0, y = 0;
    int steps = 0;
    for (; steps < MOST_STEPS - 1 && x * x + y * y < 4; steps++) {
        double next_x = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next_x;
    }
    return steps * BINS / MOST_STEPS;
}

int main(int argc, char **argv)
{
    bool searches_outside = is_fixed(argc, argv);
    long counts[BINS] = {0};
#pragma omp parallel for schedule(dynamic)
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++) {
            int bin = searches_outside ? bin_of(row, column) : 0;
#pragma omp critical // @fault
            counts[searches_outside ? bin : bin_of(row, column)]++;
        }
    printf("points inside: %ld\n", counts[BINS - 1]);
    return 0;
}
