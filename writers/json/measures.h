// The counters, call paths and samples in profile.json.
#pragma once

#include "analysis/profile.h"

#include <jansson.h>

// `root` has the constructs and the threads already, in the profile's order.
void measures_json_add(json_t *root, const struct profile *profile);
