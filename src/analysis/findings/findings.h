// What to fix, where, and what it would gain.
#pragma once

#include "analysis/profile.h"

struct finding {
    const char *kind;
    const struct place *place;
    uint64_t gain_ns; // of wall time
    bool is_upper_bound;
    char *cause, *advice;
    char *variable;        // NULL if none is known
    uint64_t count, bytes; // of avoidable copies or allocations
};

// An empty array of them, which frees their texts.
GArray *findings_new(void);
// Of struct finding, the largest gain first.
GArray *findings_list(const struct profile *profile);
// Whether it is enough to be worth a look.
bool gain_matters(double gain_ns, uint64_t wall_ns);
// Whether its gain does, or it claims none.
bool finding_matters(const struct finding *finding, uint64_t wall_ns);
