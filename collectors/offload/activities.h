// Records the work that a device reports itself, whoever made it. From any thread.
#pragma once

#include "offload/devices.h"

struct activity {
    enum device_event event;
    struct device *device;
    unsigned site; // of the operation that caused it, or SITE_NONE
    uint32_t stream;
    uint64_t begin_ns, end_ns; // CLOCK_MONOTONIC
    uint64_t bytes;
    const char *name; // of a kernel
};

// Sorts them. `dropped` counts those that the device could not report.
void activities_record(struct activity *activities, size_t count, uint64_t dropped);
