// Merges the threads' rows into one for each kind of construct and source line.
#pragma once

#include "analysis/lines.h"

struct thread_share {
    uint32_t thread;
    uint64_t time_ns, wait_ns;
};

struct detail {
    const char *name;
    uint64_t count;
};

struct construct {
    const char *kind;
    const struct place *place;
    uint64_t count, time_ns, wait_ns;
    unsigned gives; // which of the rest apply
    uint64_t durations, duration_total_ns, min_ns, max_ns;
    bool knows_extremes;
    uint64_t iterations, chunks, largest_team;
    GArray *details;
    GArray *shares; // by ascending thread
};

// Of struct construct, the most time first.
GPtrArray *constructs_merge(const struct run *run, const struct lines *lines);

uint64_t construct_mean_ns(const struct construct *construct);
