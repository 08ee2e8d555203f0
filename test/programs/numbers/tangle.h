// Runs a random program as it is ("measured"), or with pauses at random moments ("toggled").
#pragma once

#include "../control/toggler.h"
#include "stopwatch.h"

static inline int run_tangle(void (*tangle)(void), int argc, char **argv)
{
    const struct scenario scenarios[] = {{"measured", tangle}, {"toggled", tangle}, {NULL, NULL}};
    int is_toggled = argc > 1 && strcmp(argv[1], "toggled") == 0;
    if (is_toggled) {
        omp_get_max_threads();
        start_toggling();
    }
    int status = run_scenario(scenarios, argc, argv);
    if (is_toggled)
        stop_toggling();
    return status;
}
