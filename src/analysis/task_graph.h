// Work, span and the lines on the critical path. Lock order is left out.
#pragma once

#include "analysis/constructs.h"

struct path_line {
    const struct construct *construct; // NULL: serial code outside any
    uint64_t ns;
};

// All zero without a timeline.
struct task_graph {
    uint64_t work_ns, span_ns;
    double most_speedup; // over this run, with any number of threads
    GArray *lines;       // of struct path_line, the longest first; they add up to the span
};

struct task_graph task_graph_of(const struct run *run, const struct constructs *constructs);
