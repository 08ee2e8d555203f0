// The source line of each site. Once found it is kept in the recording, so that a results folder
// can be reported again without the binaries.
#pragma once

#include "analysis/run.h"

struct lines;

// Locates every site that the run's rows name.
struct lines *lines_find(const struct run *run);
void lines_free(struct lines *lines);

// Never NULL.
const struct place *lines_at(const struct lines *lines, unsigned site);

// "solver.c:212", or without debug information the function and offset. The caller frees it.
char *place_label(const struct place *place);
// The same, or a user region's `name`; both if another region has that name too.
char *place_title(const struct place *place, const char *name, bool has_namesake);
// A row's name in a timeline, such as "!$omp for @solver.c:212". The caller frees it.
char *region_label(const struct lines *lines, enum kind kind, unsigned site);
