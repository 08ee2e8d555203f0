// Everything that the writers say about a run.
#pragma once

#include "analysis/constructs.h"
#include "analysis/efficiency.h"

struct profile {
    const struct run *run;
    const struct recording *recording;
    struct lines *lines;
    GPtrArray *constructs;
    struct efficiency efficiency;
    bool is_complete; // the process ended normally, with no construct left open
    uint64_t wall_ns, events;
    uint64_t repairs[REPAIR_COUNT];
};

// Also adds to the recording's notes whatever limits the figures.
struct profile *profile_new(const struct run *run);
void profile_free(struct profile *profile);

// "exited with status 0", "was ended by SIGSEGV". The caller frees it.
char *profile_describe_ending(const struct profile *profile);
