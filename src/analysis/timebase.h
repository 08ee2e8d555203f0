// Turns a recording's ticks into nanoseconds.
#pragma once

#include "load/recording.h"

struct timebase {
    uint64_t ns_per_tick; // with 32 bits after the point
    uint64_t first_ticks; // when the tool started
    uint64_t first_ns;    // the same, since the process did
};

struct timebase timebase_of(const struct recording *recording);

// Saturates at 2^60 ns, some 36 years, so that a damaged time overflows nothing.
static inline uint64_t duration_ns(const struct timebase *timebase, uint64_t ticks)
{
    __extension__ unsigned __int128 ns = (unsigned __int128)ticks * timebase->ns_per_tick >> 32;
    return ns >> 60 ? UINT64_C(1) << 60 : (uint64_t)ns;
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
