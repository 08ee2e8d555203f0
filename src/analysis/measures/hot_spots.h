// The samples, merged by construct, source line and state.
#pragma once

#include "analysis/constructs.h"
#include "analysis/measures/stack_frames.h"

struct hot_spot {
    const struct construct *construct; // NULL outside any
    const struct place *place;
    enum sample_state state;
    uint64_t ns;         // of CPU time
    uint64_t charged_ns; // that other threads were idle meanwhile
};

extern const char *const sample_state_names[STATE_COUNT];

// Of struct hot_spot, the most time and charge first. They point into `frames`.
GArray *hot_spots_merge(const struct run *run, const struct constructs *constructs,
                        struct stack_frames *frames);
