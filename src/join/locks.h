// Numbers locks and their acquisitions, and charges each wait to the hold that it overlaps.
#pragma once

#include "join/feed.h"

// For the locks of one topic.
struct locks *locks_new(struct join *join, unsigned topic);
void locks_open_window(struct locks *locks, const struct feeds *feeds);
void locks_sweep(struct locks *locks);
// Adds its totals to the join, and frees it.
void locks_finish(struct locks *locks, uint64_t end);
