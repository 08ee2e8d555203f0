// Which schedule a loop should try.
#pragma once

#include "analysis/profile.h"

// "schedule(dynamic, 8)". The caller frees it. `*is_replayed` says whether it won a replay of the
// loop's recorded chunks, as opposed to following from the mean cost of an iteration.
char *schedule_advice(const struct profile *profile, const struct construct *loop,
                      bool *is_replayed);

// In one execution, on average.
double loop_iterations(const struct construct *loop);
// The same for the executions that got this blame, by their share of it.
double loop_blamed_iterations(const struct construct *loop, enum blame blame);
// The most that the runtime plausibly takes to hand out one of its chunks.
double loop_most_chunk_cost_ns(const struct construct *loop);
// Longer chunks than this are fetched too seldom for its team to fight over the counter.
double loop_tiny_chunk_ns(const struct construct *loop);
// For a loop whose chunks are too short. The caller frees it.
char *schedule_coarser(const struct construct *loop);
