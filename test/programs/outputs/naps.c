// Sleeps in place of work, so that it scales the same on any number of cores. Echoes a line of
// stdin, and fails on as many threads as its argument says.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    NAP_US = 100000,
};

int main(int argc, char **argv)
{
    char line[64];
    if (fgets(line, sizeof line, stdin))
        printf("%d threads read %s", omp_get_max_threads(), line);
#pragma omp parallel for // @scales
    for (int i = 0; i < 4; i++)
        usleep(2 * NAP_US);
#pragma omp parallel for // @two_iterations
    for (int i = 0; i < 2; i++)
        usleep(2 * NAP_US);
#pragma omp parallel for // @serialised
    for (int i = 0; i < 4; i++) {
#pragma omp critical
        usleep(NAP_US / 2);
    }
    return argc > 1 && strtol(argv[1], NULL, 10) == omp_get_max_threads() ? 3 : 0;
}
