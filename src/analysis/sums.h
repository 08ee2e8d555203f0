// Does for folds, from their sums, what the join does for a timeline.
#pragma once

#include "analysis/run.h"

// Gives workers the time from each fork to their begin, and from their last event to its join.
void sums_settle_workers(struct run *run);

// In ticks summed over threads, with each construct's totals in place of its single executions.
uint64_t sums_imbalance(const struct run *run);
