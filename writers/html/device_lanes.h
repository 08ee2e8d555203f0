// The devices' rows of the page's timeline: one for each device's kernels, one for its data
// operations. Their work comes from any thread, in no order, and may overlap.
#pragma once

#include "analysis/run.h"
#include "html/slices.h"

struct device_lanes;

struct device_lanes *device_lanes_new(const struct run *run);
void device_lanes_add(struct device_lanes *lanes, const struct device_work *work);
// Hands each row to `take`, by ascending device. Subjects are row keys.
void device_lanes_finish(struct device_lanes *lanes,
                         void (*take)(void *data, struct slices *slices, const char *name),
                         void *data);
void device_lanes_free(struct device_lanes *lanes);
