// Nothing connects one outermost region with the next, or one of its stretches with the next. So
// the sweep cuts series of them out of its window, and other sweeps take these slices in parallel.
#pragma once

#include "join/feed.h"
#include "join/sweep.h"

struct slice {
    struct sweep *sweep;
    struct join totals;
    struct region *region; // that of its stretches; NULL if it has whole regions
};

struct slices {
    const struct feeds *feeds;
    struct slice *all;
    size_t count, limit;
    size_t size; // in questions of one thread
    bool were_cut;
};

void slices_start(struct slices *slices, const struct feeds *feeds, size_t workers);
// Lets `sweep` cut the window. False if it can't be.
bool slices_open_window(struct slices *slices, struct sweep *sweep);
// Once all slices of the window have run.
void slices_close_window(struct slices *slices, struct sweep *sweep);
void slices_finish(struct slices *slices, struct join *join);

// Both move the threads past a new slice, or return false. The first is for a thread that is about
// to fork, the second for a team that has just passed a barrier.
bool slices_cut_regions(struct sweep *sweep, struct swept_thread *primary);
bool slices_cut_stretches(struct sweep *sweep, struct region *region);
void slice_run(struct slice *slice);
