// Nothing connects one outermost region with the next, or one of its stretches with the next. So
// the sweep cuts series of them out of its window, and other sweeps take these portions in
// parallel.
#pragma once

#include "join/feed.h"
#include "join/sweep.h"

struct portion {
    struct sweep *sweep;
    struct join totals;
    struct region *region; // that of its stretches; NULL if it has whole regions
};

struct portions {
    const struct feeds *feeds;
    struct portion *all;
    size_t count, limit;
    size_t size; // in questions of one thread
    bool were_cut;
};

void portions_start(struct portions *portions, const struct feeds *feeds, size_t workers);
// Lets `sweep` cut the window. False if it can't be.
bool portions_open_window(struct portions *portions, struct sweep *sweep);
// Once all portions of the window have run.
void portions_close_window(struct portions *portions, struct sweep *sweep);
void portions_finish(struct portions *portions, struct join *join);

// Both move the threads past a new portion, or return false. The first is for a thread that is
// about to fork, the second for a team that has just passed a barrier.
bool portions_cut_regions(struct sweep *sweep, struct swept_thread *primary);
bool portions_cut_stretches(struct sweep *sweep, struct region *region);
void portion_run(struct portion *portion);
