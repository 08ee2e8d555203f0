// Heat spreading through a plate, with a fault for ompscope to show: the cells near the top need
// more work than the rest, and a static schedule gives them all to the first thread.
//
//   clang -O2 -g -fopenmp heat.c -lm -o heat
//   OMP_TOOL_LIBRARIES=libtool.so ./heat
#include <math.h>
#include <stdio.h>

enum {
    SIZE = 400,
    HOT_ROWS = SIZE / 4,
    STEPS = 600,
};

static double plates[2][SIZE][SIZE];

static void diffuse(double (*from)[SIZE], double (*to)[SIZE])
{
#pragma omp for schedule(static)
    for (int row = 1; row < SIZE - 1; row++)
        for (int column = 1; column < SIZE - 1; column++) {
            double mean = (from[row - 1][column] + from[row + 1][column] + from[row][column - 1] +
                           from[row][column + 1]) /
                          4;
            // The hot part of the plate also radiates.
            to[row][column] = row < HOT_ROWS ? mean - 1e-6 * pow(mean + 1, 1.5) : mean;
        }
}

static double total_heat(double (*plate)[SIZE])
{
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            total += plate[row][column];
    return total;
}

int main(void)
{
    for (int column = 0; column < SIZE; column++)
        plates[0][0][column] = plates[1][0][column] = 1000;

    for (int step = 0; step < STEPS; step += 2) {
#pragma omp parallel
        {
            diffuse(plates[0], plates[1]);
            diffuse(plates[1], plates[0]);
        }
        if (step % 200 == 0)
            printf("step %3d: heat %.0f\n", step, total_heat(plates[0]));
    }
    return 0;
}
