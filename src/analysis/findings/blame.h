// Charges each lost second to one construct.
#pragma once

#include "analysis/profile.h"

// Threads waited in `waiter` for `culprit`: a lock's holder, or the work that arrived last.
struct wait_blame {
    const struct construct *culprit, *waiter;
    uint64_t ns;
};

// Fills in the constructs' blame, and the profile's lists of it.
void blame_constructs(struct profile *profile);
