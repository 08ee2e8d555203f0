// Names its phases, leaves its warm-up out, and calls one region from two places.
#include <math.h>
#include <omp.h>
#include <ompscope.h>
#include <stdio.h>

enum {
    SIZE = 1 << 20,
    STEPS = 40,
};

static double field[SIZE];

static __attribute__((noinline)) double smooth(int count)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += field[i] = sqrt(field[i] + i);
    return sum;
}

static double check(void)
{
    double worst = 0;
    for (int i = 0; i < SIZE; i++)
        worst = fmax(worst, field[i] * field[i] / (i + 1));
    return worst;
}

int main(void)
{
    omp_get_max_threads(); // libomp ignores omp_control_tool until it has started
    omp_control_tool(omp_control_tool_pause, 0, NULL);
    double total = smooth(SIZE / 2);
    omp_control_tool(omp_control_tool_start, 0, NULL);

    for (int step = 0; step < STEPS; step++) {
        ompscope_begin("solve");
        total += smooth(SIZE);
        ompscope_end();

        OMPSCOPE_SCOPE("check");
        total += smooth(SIZE / 8) + check();
    }
    printf("total: %.6g\n", total);
    return 0;
}
