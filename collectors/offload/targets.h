// What a thread remembers between the callbacks of a target construct.
#pragma once

#include "offload/memory.h"
#include "offload/names.h"

#include <omp-tools.h>

enum {
    DEEPEST_TARGET = 8, // a kernel on the host device can run other target tasks while it waits
};

struct target {
    struct target_place place;
    struct device *device;
    enum operation_type type;
    bool is_nowait, is_in_kernel;
    uint64_t kernel_began, busy;
    size_t first_landing;
};

struct offload_thread {
    size_t depth;
    struct target targets[DEEPEST_TARGET];

    // The data operation that has begun, if `current.device` is set.
    struct data_operation current;
    enum operation_type type;
    struct device *peer;
    struct allocation *freed;

    // Copies from a device, which may not have landed until their construct ends.
    struct data_operation *landings;
    size_t landing_count, landing_capacity;

    struct names names;
};

extern _Thread_local struct offload_thread *own_offload
    __attribute__((visibility("hidden"), tls_model("initial-exec")));

struct offload_thread *offload_thread_new(void);

// NULL if memory runs out.
ALWAYS_INLINE struct offload_thread *offload_thread_get(void)
{
    return UNLIKELY(!own_offload) ? offload_thread_new() : own_offload;
}

// The construct that the thread's operations belong to, or NULL for those of a routine.
static inline struct target *target_at_work(struct offload_thread *thread)
{
    struct target *target =
        thread->depth - 1 < DEEPEST_TARGET ? &thread->targets[thread->depth - 1] : NULL;
    return target && !target->is_in_kernel ? target : NULL;
}

// In data_operations.c: judges the copies that the construct has waited for.
void data_operations_land(struct recorder *self, struct offload_thread *thread,
                          const struct target *target);
// True, and recorded, if `value`, the variable at `site`, points into what omp_target_alloc gave.
// Needs the lock.
bool data_operations_tie(struct recorder *self, const struct device *device, unsigned site,
                         uintptr_t value);
