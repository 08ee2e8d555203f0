// What counters, call paths, sampling and user regions are measured on.
#include <omp.h>
#include <ompscope.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEPTH = 20,
    STEPS_PER_REGION = 50000,
};

static volatile double sink;
static int event_set = PAPI_NULL;

// Two boundaries a round, each of which needs a reading.
static void loops(long rounds, int reads_itself)
{
#pragma omp parallel num_threads(1)
    for (long round = 0; round < rounds; round++) {
        long long values[2];
        if (reads_itself)
            PAPI_read(event_set, values);
#pragma omp for nowait
        for (int i = 0; i < 2; i++)
            sink = i;
        if (reads_itself)
            PAPI_read(event_set, values);
    }
}

static void start_papi(void)
{
    for (int version = 60; version < 90 && PAPI_is_initialized() == PAPI_NOT_INITED; version++)
        PAPI_library_init(PAPI_VERSION_NUMBER(version / 10, version % 10, 0, 0));
    if (PAPI_create_eventset(&event_set) || PAPI_add_named_event(event_set, "perf::TASK-CLOCK") ||
        PAPI_add_named_event(event_set, "perf::PAGE-FAULTS") || PAPI_start(event_set)) {
        fputs("PAPI counts nothing here\n", stderr);
        exit(1);
    }
}

static __attribute__((noinline)) void forks(long rounds, int depth)
{
    if (depth > 1)
        forks(rounds, depth - 1);
    for (long round = 0; depth == 1 && round < rounds; round++)
#pragma omp parallel num_threads(1)
        sink = 1;
    sink = depth;
}

static void work(long rounds)
{
    for (long round = 0; round < rounds; round++)
#pragma omp parallel
    {
        double value = 1;
        for (int step = 0; step < STEPS_PER_REGION; step++)
            value = value * 0.5 + 1;
        sink = value;
    }
}

static void regions(long rounds)
{
    for (long round = 0; round < rounds; round++) {
        ompscope_begin("region");
        ompscope_end();
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long rounds = strtol(argv[2], NULL, 10);
    int reads_itself = strcmp(argv[1], "reads") == 0;
    if (reads_itself)
        start_papi();
    work(1);
    double began = omp_get_wtime();
    if (strcmp(argv[1], "forks") == 0)
        forks(rounds, DEPTH);
    else if (strcmp(argv[1], "work") == 0)
        work(rounds);
    else if (strcmp(argv[1], "regions") == 0)
        regions(rounds);
    else
        loops(rounds, reads_itself);
    printf("inside_ns %.0f\n", (omp_get_wtime() - began) * 1e9);
    return 0;
}
