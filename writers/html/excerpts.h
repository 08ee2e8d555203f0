// The few lines of source around each finding.
#pragma once

#include "analysis/profile.h"

#include <jansson.h>

// By "FILE:LINE": the number of the first line, and the lines. What `kept` has is taken from there;
// a file is read only on the run's own host, and only if it has not changed since. `kept` may be
// NULL.
json_t *excerpts_of(const struct profile *profile, const json_t *kept);
