// Whether threads had to share CPUs.
#pragma once

#include "analysis/findings/findings.h"

#define OVERSUBSCRIPTION "oversubscription"

// Where and when a thread may run. Within one process, `host`, `rank` and `process` are 0.
struct placement {
    GQuark host;
    uint32_t first_cpu, cpus;
    int rank;
    guint process;
    uint64_t begin_ns, end_ns;
};

// Threads that may run on the same CPUs, and outnumber them.
struct crowd {
    struct placement first;
    uint32_t threads; // at once; 0 if there is no crowd
};

// `cpus` is 0 if they are unknown, or the thread is not one of the program's OpenMP threads.
struct placement placement_of(const struct run *run, size_t index);

bool oversubscription_find(const struct profile *profile, struct finding *finding);
// The worst crowd that no rank makes by itself. Sorts `placements`.
struct crowd oversubscription_among_ranks(GArray *placements);
