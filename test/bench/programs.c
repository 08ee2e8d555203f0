// Programs with real work between their events: `programs NAME [SCALE]`.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROWS_PER_THREAD = 96,
    COLUMNS = 256,
    STENCIL_STEPS = 100000,
    QUEENS = 14,
    ALL_COLUMNS = (1 << QUEENS) - 1,
    TASK_ROWS = 6,
};

// Regions of some 10 µs.
static double stencil(double scale)
{
    int rows = ROWS_PER_THREAD * omp_get_max_threads();
    double(*grids)[COLUMNS] = calloc(2 * (size_t)rows, sizeof *grids);
    if (!grids)
        abort();
    for (int row = 0; row < 2 * rows; row++)
        for (int column = 0; column < COLUMNS; column++)
            grids[row][column] = 1 + column % 3;
    for (int step = 0; step < (double)STENCIL_STEPS * scale; step++) {
        double(*from)[COLUMNS] = grids + step % 2 * rows,
        (*to)[COLUMNS] = grids + !(step % 2) * rows;
#pragma omp parallel for schedule(static)
        for (int row = 1; row < rows - 1; row++)
            for (int column = 1; column < COLUMNS - 1; column++)
                to[row][column] = (from[row - 1][column] + from[row + 1][column] +
                                   from[row][column - 1] + from[row][column + 1]) /
                                  4;
    }
    double result = grids[1][1];
    free(grids);
    return result;
}

static long count_alone(unsigned columns, unsigned left, unsigned right)
{
    long ways = columns == ALL_COLUMNS;
    for (unsigned open = ALL_COLUMNS & ~(columns | left | right); open; open &= open - 1) {
        unsigned queen = open & -open;
        ways += count_alone(columns | queen, (left | queen) << 1, (right | queen) >> 1);
    }
    return ways;
}

static long count_with_tasks(int row, unsigned columns, unsigned left, unsigned right)
{
    if (row == TASK_ROWS)
        return count_alone(columns, left, right);
    long ways[QUEENS] = {0}, total = 0;
    for (unsigned open = ALL_COLUMNS & ~(columns | left | right); open; open &= open - 1) {
        unsigned queen = open & -open;
#pragma omp task shared(ways)
        ways[__builtin_ctz(queen)] =
            count_with_tasks(row + 1, columns | queen, (left | queen) << 1, (right | queen) >> 1);
    }
#pragma omp taskwait
    for (int column = 0; column < QUEENS; column++)
        total += ways[column];
    return total;
}

// Tasks of about 1 µs.
static double search(double scale)
{
    long ways = 0;
    for (int round = 0; round < scale * omp_get_max_threads(); round++) {
#pragma omp parallel
#pragma omp single
        ways = count_with_tasks(0, 0, 0, 0);
    }
    return (double)ways;
}

int main(int argc, char **argv)
{
    double scale = argc > 2 ? strtod(argv[2], NULL) : 1;
    if (argc < 2)
        return EXIT_FAILURE;
    omp_get_max_threads(); // starts the runtime, and the tool
    double began = omp_get_wtime();
    double result = strcmp(argv[1], "stencil") == 0 ? stencil(scale) : search(scale);
    printf("result: %g\ninside_ns %.0f\n", result, (omp_get_wtime() - began) * 1e9);
    return EXIT_SUCCESS;
}
