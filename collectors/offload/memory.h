// Follows what is allocated on each device, and finds what no target region gets to use.
// Everything here needs the lock.
#pragma once

#include "offload/waste.h"

enum {
    UNREAD_COPIES = 4,
};

// Copies to the device, since it was last used.
struct unread_copy {
    uintptr_t address;
    size_t size; // 0 for several together
    uint64_t bytes;
    struct interval time;
    unsigned site;
};

struct allocation {
    uintptr_t address;
    size_t size;
    uintptr_t host; // 0 if it mirrors nothing
    struct interval time;
    unsigned site;
    uint64_t uses_before; // of the device
    bool is_used, is_repeat;
    bool is_implied; // a copy went here, as to a `declare target` variable

    uint64_t uses_before_copies;
    unsigned unread_count;
    struct unread_copy unread[UNREAD_COPIES];
};

static inline bool allocation_is_from_routine(const struct allocation *allocation)
{
    return !allocation->host && !allocation->is_implied;
}

// NULL if none holds the address.
const struct allocation *memory_find(const struct device *device, uintptr_t address);

void memory_allocated(struct recorder *self, const struct data_operation *operation);
void memory_written(struct recorder *self, const struct data_operation *copy);
// The allocation turns out to be the compiler's doing, so that repeating it is no finding.
void memory_excuse(const struct device *device, uintptr_t address);

// A free has two steps, as another thread may be given the address before it has ended.
struct allocation *memory_take(struct device *device, uintptr_t address);
void memory_release(struct recorder *self, const struct device *device,
                    struct allocation *allocation, struct interval freeing);
void memory_release_all(struct recorder *self, struct device *device);
