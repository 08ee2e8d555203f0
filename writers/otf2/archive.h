// What the parts of the OTF2 writer share.
#pragma once

#include "otf2/draft.h"
#include "otf2/trace.h"

enum {
    ATTRIBUTE_UNFINISHED,
    ATTRIBUTE_CRITICAL_PATH,
    ATTRIBUTE_CONSTRUCT,
};

enum {
    COUNTERS_METRIC,
};

// A thread's events name regions by the index of their row; row 0 is the program itself.
struct location {
    uint64_t events;
    uint64_t *row_keys;
    uint32_t row_count;
    struct lane *lanes; // on devices, with the same rows
    uint32_t lane_count;
};

struct trace {
    const struct run *run;
    struct draft draft;
    OTF2_Archive *archive; // the draft's
    struct canvas canvas;
    struct location *locations;   // as the run's threads
    GArray *peers, *window_ranks; // see devices.h
    uint64_t start, end;          // timestamps: nanoseconds since 1970
};

// The upper half is kept for the process.
static inline OTF2_LocationRef location_id(const struct run *run, size_t index)
{
    return run->thread_count ? run->threads[index].number : 0;
}

// An archive needs a location, even if no thread was recorded.
static inline size_t location_count(const struct run *run)
{
    return MAX(1, run->thread_count);
}

struct canvas events_canvas(struct trace *trace);
void events_close(const struct trace *trace, OTF2_EvtWriter *writer, struct location *location);
void definitions_write(const struct trace *trace, const struct profile *profile);
