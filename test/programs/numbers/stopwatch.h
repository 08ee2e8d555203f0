// Lets a program say what its parts really took, since a loaded machine stretches every sleep.
#pragma once

#include <omp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    NAP_MS = 100,
};

static inline long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline void report(const char *label, long long value)
{
    printf("%s %lld\n", label, value);
}

static inline void report_since(const char *label, long long since)
{
    report(label, now_ns() - since);
}

static inline void doze(long ms)
{
    nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL);
}

static inline void nap(const char *label, long ms)
{
    long long since = now_ns();
    doze(ms);
    report_since(label, since);
}

// Waits in a way that the runtime knows nothing of.
static inline void await(atomic_int *flag, int value)
{
    while (*flag < value)
        doze(1);
}

struct scenario {
    const char *name;
    void (*run)(void);
};

// `scenarios` ends with an empty entry.
static inline int run_scenario(const struct scenario *scenarios, int argc, char **argv)
{
    for (; argc > 1 && scenarios->name; scenarios++)
        if (strcmp(scenarios->name, argv[1]) == 0) {
            scenarios->run();
            return 0;
        }
    return 2;
}
