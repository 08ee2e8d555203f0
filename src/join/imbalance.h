// The imbalance of a team, stretch by stretch: what its threads lose beyond the one that loses
// least.
#pragma once

#include "replay/hooks.h"

#include <glib.h>

struct stretch_tally {
    struct stretch total, least;
    uint64_t threads;
};

static inline void tally_add(struct stretch_tally *tally, struct stretch stretch, uint64_t threads)
{
    struct stretch each = {stretch.idle / threads, stretch.stalled / threads};
    bool is_first = tally->threads == 0;
    tally->least.idle = is_first ? each.idle : MIN(tally->least.idle, each.idle);
    tally->least.stalled = is_first ? each.stalled : MIN(tally->least.stalled, each.stalled);
    tally->total.idle += stretch.idle;
    tally->total.stalled += stretch.stalled;
    tally->threads += threads;
}

// Waiting at a barrier for a thread that waited for a lock is uneven in `idle` but not in
// `stalled`, and the lock wait itself the other way round. Neither is imbalance.
static inline uint64_t tally_imbalance(const struct stretch_tally *tally)
{
    return MIN(tally->total.idle - tally->threads * tally->least.idle,
               tally->total.stalled - tally->threads * tally->least.stalled);
}

// Barrier wait for the threads that had waited for a lock.
static inline uint64_t tally_behind_locks(const struct stretch_tally *tally)
{
    return tally->total.idle - tally->threads * tally->least.idle - tally_imbalance(tally);
}

// The part of the imbalance which falls to what was added as `stretch`.
static inline uint64_t tally_share(const struct stretch_tally *tally, struct stretch stretch,
                                   uint64_t threads)
{
    uint64_t own = stretch.idle - threads * tally->least.idle, imbalance = tally_imbalance(tally);
    uint64_t all = tally->total.idle - tally->threads * tally->least.idle;
    return all == imbalance ? own : (uint64_t)((double)own * (double)imbalance / (double)all);
}
