// Many events, in a number of rounds that the argument gives.
#include "stopwatch.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    static atomic_int visits;
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    long long since = now_ns();
    for (long round = 0; round < rounds; round++) {
#pragma omp parallel num_threads(2) // @region
        {
            for (int i = 0; i < 50; i++) {
#pragma omp for nowait // @loop
                for (int j = 0; j < 4; j++)
                    visits++;
#pragma omp task untied // @task
                visits++;
#pragma omp critical // @critical
                visits++;
            }
#pragma omp barrier // @barrier
            visits++;
        }
    }
    report_since("rounds", since);
    return visits != 402 * rounds;
}
