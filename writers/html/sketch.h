// What the page shows of one process beyond its profile: a sampled timeline, stacks and source.
// It is kept in the recording, for the page of a whole job and for exports on other machines.
#pragma once

#include "analysis/profile.h"

#include <jansson.h>

enum {
    MOST_LANES = 256,
};

struct sketch;

struct sketch *sketch_begin(const struct run *run);
// For run_replay().
struct sampler *const *sketch_samplers(const struct sketch *sketch);
// Returns it as JSON. One for a job's page is also stored, if it can be.
json_t *sketch_finish(struct sketch *sketch, const struct profile *profile, bool is_for_job);
void sketch_free(struct sketch *sketch);

// From a process's stored folder. NULL if there is none.
json_t *sketch_load(const char *folder);
// One sketch of an array of them, on a common time axis, and no larger than each may be.
json_t *sketches_merge(const json_t *sketches);
