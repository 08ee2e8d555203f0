// Turns a recording's ticks into nanoseconds.
#pragma once

#include "load/recording.h"

struct timebase {
    uint64_t ns_per_tick; // with 32 bits after the point
    uint64_t first_ticks; // when the tool started
    uint64_t first_ns;    // the same, since the process did
};

struct timebase timebase_of(const struct recording *recording);

// Some 36 years. Durations saturate there, so that a damaged time overflows nothing.
#define LONGEST_NS (UINT64_C(1) << 60)

static inline uint64_t duration_ns(const struct timebase *timebase, uint64_t ticks)
{
    __extension__ unsigned __int128 ns = (unsigned __int128)ticks * timebase->ns_per_tick >> 32;
    return ns >= LONGEST_NS ? LONGEST_NS : (uint64_t)ns;
}

static inline uint64_t ticks_in(const struct timebase *timebase, uint32_t ns)
{
    return ((uint64_t)ns << 32) / MAX(1, timebase->ns_per_tick);
}

// Since the start of the process.
static inline uint64_t moment_ns(const struct timebase *timebase, uint64_t ticks)
{
    return timebase->first_ns + (ticks > timebase->first_ticks
                                     ? duration_ns(timebase, ticks - timebase->first_ticks)
                                     : 0);
}

// moment_ns() from another origin, with the checks made once for all of a trace's events.
struct dial {
    uint64_t first_ticks, last_ticks, first_ns, ns_per_tick;
};

// It stops at `last_ticks`.
struct dial dial_new(const struct timebase *timebase, uint64_t origin_ns, uint64_t last_ticks);

static inline uint64_t dial_read(const struct dial *dial, uint64_t ticks)
{
    ticks = MIN(MAX(ticks, dial->first_ticks), dial->last_ticks) - dial->first_ticks;
    __extension__ unsigned __int128 ns = (unsigned __int128)ticks * dial->ns_per_tick >> 32;
    return dial->first_ns + (uint64_t)ns;
}
