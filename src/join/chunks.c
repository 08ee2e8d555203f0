// Collects what each stretch of a loop's iterations costs.
#include "join/sweep.h"

void chunks_add(struct sweep *sweep, struct swept_thread *thread, const struct question *chunk)
{
    (void)thread;
    const uint64_t bin_width = (UINT64_C(1) << CHUNK_BOUND_BITS) / COST_BINS;
    struct loop_costs *loop = tables_entry(&sweep->join->loops, chunk->extra);
    uint64_t from = chunk->subject >> 32, to = MAX(from + 1, (uint32_t)chunk->subject);
    double density = (double)chunk->detail / (double)(to - from);
    for (uint64_t bin = from / bin_width; bin < COST_BINS && bin * bin_width < to; bin++)
        loop->ticks[bin] +=
            density * (double)(MIN(to, (bin + 1) * bin_width) - MAX(from, bin * bin_width));
}
