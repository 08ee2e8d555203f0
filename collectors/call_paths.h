// Gives a construct a site of its own for each chain of callers. Region and task ids carry their
// site, so workers and tasks continue the path on any thread.
#pragma once

#include "call_site.h"

extern bool call_paths_are_on __attribute__((visibility("hidden")));

// Says why, if there can be none.
void call_paths_start(void);

enum path_end {
    PATH_END_REGION,
    PATH_END_REGION_BY_PROGRAM, // which calls the primary's task itself
    PATH_END_TASK,              // recursion through tasks leads back to the same path
};

// `frame` is that of the task that meets the construct, or NULL. Gives `site` if there is no path
// to be had.
unsigned call_path(struct recorder *self, unsigned site, const ompt_frame_t *frame,
                   enum path_end end);
// `address` is where the program's call returns to.
unsigned call_path_begin_target(struct recorder *self, unsigned site, const void *address);
void call_path_end_target(void);
unsigned call_path_begin_user(struct recorder *self, unsigned site, const void *address);
void call_path_end_user(struct recorder *self);

// The site that a path was made from; any other as it is.
unsigned call_path_base(unsigned site);
