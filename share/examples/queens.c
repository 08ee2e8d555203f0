// fine_grain: counts the ways to place queens, with a task for every queen that it tries. Near the
// last rows, a task is much less work than creating it.
#include "example.h"

#include <stdio.h>

enum {
    SIZE = 12,
    ALL_COLUMNS = (1 << SIZE) - 1,
    CUT_OFF = 3,
};

static long count_from(int task_rows, unsigned columns, unsigned left, unsigned right)
{
    if (columns == ALL_COLUMNS)
        return 1;
    long ways[SIZE] = {0}, total = 0;
    for (int column = 0; column < SIZE; column++) {
        unsigned queen = 1U << column;
        if (queen & (columns | left | right))
            continue;
        unsigned next_left = (left | queen) << 1, next_right = (right | queen) >> 1;
        if (task_rows > 0) {
#pragma omp task shared(ways) // @fault
            ways[column] = count_from(task_rows - 1, columns | queen, next_left, next_right);
        } else {
            ways[column] = count_from(0, columns | queen, next_left, next_right);
        }
    }
    if (task_rows > 0) {
#pragma omp taskwait
    }
    for (int column = 0; column < SIZE; column++)
        total += ways[column];
    return total;
}

int main(int argc, char **argv)
{
    long ways = 0;
#pragma omp parallel
#pragma omp single
    ways = count_from(is_fixed(argc, argv) ? CUT_OFF : SIZE, 0, 0, 0);
    printf("ways: %ld\n", ways);
    return 0;
}
