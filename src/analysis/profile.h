// Everything that the writers say about a run.
#pragma once

#include "analysis/efficiency.h"
#include "analysis/measures/call_tree.h"
#include "analysis/measures/counts.h"
#include "analysis/measures/hot_spots.h"
#include "analysis/offload.h"
#include "analysis/task_graph.h"

#define ENDING_WITH_STATUS "exited with status "

struct profile {
    const struct run *run;
    const struct recording *recording;
    struct lines *lines;
    struct constructs constructs;
    struct efficiency efficiency;
    struct task_graph task_graph;
    struct offload offload;
    struct counts counts;
    struct stack_frames *frames;
    struct call_tree call_tree;
    GArray *hot_spots;
    GArray *lock_blame, *barrier_blame; // of struct wait_blame, the longest first; see blame.h
    uint64_t hand_over_ns;
    GArray *findings; // of struct finding, the largest gain first
    bool is_complete; // the process ended normally, with no construct left open
    uint64_t wall_ns, events;
    uint64_t repairs[REPAIR_COUNT];
};

// Also adds to the recording's notes whatever limits the figures.
struct profile *profile_new(const struct run *run);
void profile_free(struct profile *profile);

// The part of the run, from its start, that what comes from the timeline covers. 0 without one.
uint64_t profile_timeline_ns(const struct profile *profile);

// "exited with status 0", "was ended by SIGSEGV". The caller frees it.
char *profile_describe_ending(const struct profile *profile);
