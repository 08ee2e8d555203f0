// Operations on a device's memory, and the verdict that one of them could have been avoided.
#pragma once

#include "offload/devices.h"

struct data_operation {
    struct device *device;
    uintptr_t host, address; // on the host, where there is such a side, and on the device
    size_t bytes;
    struct interval time;
    unsigned site;
    uint32_t identity;  // of the variable
    bool is_for_kernel; // part of a target region, whose kernel comes between its copies
    bool is_judged;     // false for descriptors, and for buffers of the runtime
};

// What is remembered of one variable's range of host memory on one device.
struct range {
    uint64_t key;
    uint64_t sampled, whole;    // hashes of what was last copied, either way
    uint64_t uses_before_fetch; // of the device
    bool has_contents, has_whole, is_whole_current;
    bool came_from_device;
    bool do_samples_mislead;
    bool was_allocated;
};

// All with the lock held.

// Valid until the next call. NULL if memory runs out.
struct range *waste_range(const struct data_operation *operation);
// Returns the ticks in `time` that no verdict has claimed before.
uint64_t waste_claim(struct interval time);
