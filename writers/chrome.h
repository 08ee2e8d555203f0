// trace.json, in Chrome's trace event format, for Perfetto.
#pragma once

#include "analysis/profile.h"

struct chrome;

// Times count from `origin_unix_ns`. Any failure shows in chrome_finish().
struct chrome *chrome_begin(const char *results, uint64_t origin_unix_ns);
// The run must have a timeline.
void chrome_add_process(struct chrome *chrome, const struct profile *profile, const char *name);
// Moves the file into place, and frees `chrome`. Returns 0 or an errno.
int chrome_finish(struct chrome *chrome);
// Frees `chrome`, and leaves any earlier file.
void chrome_discard(struct chrome *chrome);
