// What a runtime takes for things that it reports no events around, so that the time shows up as
// the program's own. These are generous for libomp on a current x86-64 core.
#pragma once

enum {
    TASK_COST_NS = 150,
    CHUNK_COST_NS = 50,
    // When threads fight over the loop's counter, each waits for its cache line in turn.
    CONTENDED_CHUNK_NS = 1000,
    CONTENDED_CHUNK_NS_PER_THREAD = 100,
    // No shared counter hands out chunks faster than one in this time.
    FASTEST_COUNTER_NS = 20,
    // Longer chunks are fetched too seldom for that, unless the team is large.
    TINY_CHUNK_NS = 8000,
    // The holder of a contended lock first fetches the lock and its data from another core.
    CONTENDED_HOLD_NS = 250,
    LOCK_CALLS_NS = 20, // before the request is reported, and after the release
    // Work of this many times the runtime's cost brings that under 5 %.
    GRAIN_FACTOR = 20,
    // A fork or barrier that takes longer is waking threads, or waiting for a CPU. That is the
    // runtime's cost only if it is usual, and up to this long for each worker.
    SLOW_BARRIER_NS = 20000,
    // So many slow ones are not yet usual.
    FEW_OUTLIERS = 8,
    // Loading a program and its runtime, and the 10 ms to which Linux dates its start.
    START_UP_NS = 25000000,
    TINY_TASK_NS = GRAIN_FACTOR * TASK_COST_NS,
};
