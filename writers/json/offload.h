// The parts of profile.json that are about devices.
#pragma once

#include "analysis/profile.h"

#include <jansson.h>

void offload_json_add_devices(json_t *root, const struct profile *profile);
// Adds nothing to a construct that has no part in offloading.
void offload_json_add_traffic(json_t *row, const struct profile *profile,
                              const struct construct *construct);
