// serial_code: the forces between particles are computed in parallel, but not their energy.
#include "example.h"

#include <math.h>
#include <stdio.h>

enum {
    PARTICLES = 2000,
    STEPS = 40,
};

static double position[PARTICLES], velocity[PARTICLES];

static void accelerate(void)
{
#pragma omp parallel for schedule(dynamic, 8) // @fault
    for (int i = 0; i < PARTICLES; i++)
        for (int j = 0; j < PARTICLES; j++) {
            double distance = position[j] - position[i], softened = distance * distance + 1;
            velocity[i] += 1e-3 * distance / (softened * sqrt(softened));
        }
}

static double potential_of(int i)
{
    double potential = 0;
    for (int j = 0; j < PARTICLES; j++)
        potential -= 1 / sqrt((position[j] - position[i]) * (position[j] - position[i]) + 1);
    return potential;
}

static double energy(bool in_parallel)
{
    double total = 0;
    if (in_parallel) {
#pragma omp parallel for schedule(dynamic, 8) reduction(+ : total)
        for (int i = 0; i < PARTICLES; i++)
            total += potential_of(i);
    } else {
        for (int i = 0; i < PARTICLES; i++)
            total += potential_of(i);
    }
    return total;
}

int main(int argc, char **argv)
{
    double lowest = 0;
    for (int i = 0; i < PARTICLES; i++)
        position[i] = 100 * sin(i);
    for (int step = 0; step < STEPS; step++) {
        accelerate();
        for (int i = 0; i < PARTICLES; i++)
            position[i] += velocity[i];
        lowest = fmin(lowest, energy(is_fixed(argc, argv)));
    }
    printf("lowest energy: %.0f\n", lowest);
    return 0;
}
