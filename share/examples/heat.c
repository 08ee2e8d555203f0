// load_imbalance: heat spreads through a plate. The hot rows at the top also radiate, which takes
// more work, and a static schedule gives them all to the first threads.
#include "example.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>

enum {
    SIZE = 256,
    HOT_ROWS = SIZE / 4,
    BANDS = 8,
    STEPS = 400,
};

static double plates[2][SIZE][SIZE];

static double radiated(double heat)
{
    double loss = 0;
    for (int band = 1; band <= BANDS; band++)
        loss += 1e-7 * pow(heat + 1, 1 + 0.05 * band);
    return loss;
}

static void diffuse(double (*from)[SIZE], double (*to)[SIZE])
{
#pragma omp parallel for schedule(runtime) // @fault
    for (int row = 1; row < SIZE - 1; row++)
        for (int column = 1; column < SIZE - 1; column++) {
            double mean = (from[row - 1][column] + from[row + 1][column] + from[row][column - 1] +
                           from[row][column + 1]) /
                          4;
            to[row][column] = row < HOT_ROWS ? mean - radiated(mean) : mean;
        }
}

int main(int argc, char **argv)
{
    if (is_fixed(argc, argv))
        omp_set_schedule(omp_sched_dynamic, 4);
    else
        omp_set_schedule(omp_sched_static, 0);

    for (int column = 0; column < SIZE; column++)
        plates[0][0][column] = plates[1][0][column] = 1000;
    for (int step = 0; step < STEPS; step++)
        diffuse(plates[step % 2], plates[1 - step % 2]);
    printf("heat ten rows down: %.3f\n", plates[0][10][SIZE / 2]);
    return 0;
}
