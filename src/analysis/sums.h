// Does for folds, from their sums, what the join does for a timeline.
#pragma once

#include "analysis/run.h"
#include "join/imbalance.h"

// Gives workers the time from each fork to their begin, and from their last event to its join.
void sums_settle_workers(struct run *run);

struct keyed_tally {
    uint64_t key;
    struct stretch_tally tally;
    uint64_t work;
    uint64_t company; // a hash of the threads that have the row
    bool is_shared;   // by several
};

// For each row that ends stretches, over all threads. The caller frees the table.
struct table sums_tally_stretches(const struct run *run);

// With each construct's totals in place of its single executions.
void sums_find_imbalance(struct run *run);
