// A thread that starts, pauses and flushes the measurement at random moments.
#pragma once

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

static atomic_int is_toggling;
static pthread_t toggler;

static inline unsigned given_seed(void)
{
    const char *given = getenv("SEED");
    return given ? (unsigned)strtoul(given, NULL, 10) : 1;
}

static inline void *toggle(void *unused)
{
    static const omp_control_tool_t commands[] = {omp_control_tool_start, omp_control_tool_pause,
                                                  omp_control_tool_start, omp_control_tool_pause,
                                                  omp_control_tool_flush};
    omp_get_max_threads(); // until then, libomp answers that there is no tool
    for (unsigned seed = given_seed(); is_toggling;) {
        omp_control_tool((int)commands[rand_r(&seed) % 5], 0, NULL);
        nanosleep(&(struct timespec){0, rand_r(&seed) % 200000}, NULL);
    }
    return unused;
}

static inline void start_toggling(void)
{
    is_toggling = 1;
    pthread_create(&toggler, NULL, toggle, NULL);
}

static inline void stop_toggling(void)
{
    is_toggling = 0;
    pthread_join(toggler, NULL);
}
