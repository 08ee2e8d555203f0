#include "analysis/timebase.h"

static double ns_per_tick(struct instant from, struct instant to)
{
    return to.ticks > from.ticks && to.ns > from.ns
               ? (double)(to.ns - from.ns) / (double)(to.ticks - from.ticks)
               : 0;
}

struct timebase timebase_of(const struct recording *recording)
{
    const struct process_info *info = &recording->info;
    struct instant last = info->last;
    double rate = ns_per_tick(info->first, last);
    // A killed process has only its calibration there. A ring has no checksum, so be wary.
    for (size_t i = 0; i < recording->thread_count; i++) {
        const struct ring *ring = recording->threads[i].ring;
        if (!ring || ring->drained.ns <= last.ns)
            continue;
        double finer = ns_per_tick(info->first, ring->drained);
        if (finer > 0.99 * rate && finer < 1.01 * rate) {
            rate = finer;
            last = ring->drained;
        }
    }
    return (struct timebase){
        .ns_per_tick = (uint64_t)((rate > 0 && rate < 1e6 ? rate : 1) * 0x1p32),
        .first_ticks = info->first.ticks,
        .first_ns = MIN(info->began_paused ? 0 : info->first.ns - info->start_ns, LONGEST_NS)};
}

struct dial dial_new(const struct timebase *timebase, uint64_t origin_ns, uint64_t last_ticks)
{
    uint64_t ticks = last_ticks - MIN(last_ticks, timebase->first_ticks);
    while (duration_ns(timebase, ticks) == LONGEST_NS) // only if the recording is damaged
        ticks /= 2;
    return (struct dial){timebase->first_ticks, timebase->first_ticks + ticks,
                         origin_ns + timebase->first_ns, timebase->ns_per_tick};
}
