// What the library knows of each device, and the records that are about one.
#pragma once

#include "capture/recorder.h"
#include "offload/cover.h"

struct device {
    _Atomic uint32_t number;
    _Atomic bool is_seen;
    bool is_synchronous; // an operation is over when the host's call returns
    bool reports_work;   // with times of its own

    // Under the lock:
    uint64_t uses; // rises whenever its memory may have been read
    unsigned running_kernels;
    void *allocations; // a search tree
    uint64_t memory_in_use;
    _Atomic size_t routine_allocations;
    struct cover *busy;
};

enum {
    DEVICE_LIMIT = 1024,
};

extern struct device devices[DEVICE_LIMIT] __attribute__((visibility("hidden")));

// Whether anything has shown this number to be a device's, and not the host's.
static inline bool device_is_seen(int64_t number)
{
    return (uint64_t)number < DEVICE_LIMIT && devices[number].is_seen;
}

struct device *device_see(int64_t number);

// Never NULL. Numbers beyond the limit share the last device.
static inline struct device *device_at(int64_t number)
{
    return device_is_seen(number) ? &devices[number] : device_see(number);
}

static inline uint64_t device_label(const struct device *device)
{
    return device->number | (device->reports_work ? DEVICE_REPORTS_WORK : 0);
}

// For what belongs to no construct.
unsigned device_site(const struct device *device);

// Guards the devices, and all that the collectors remember about their memory.
void devices_lock(void);
void devices_unlock(void);

// With the lock held.
static inline bool device_is_used_since(const struct device *device, uint64_t uses)
{
    return device->uses != uses || device->running_kernels;
}

// With the lock held. Returns the ticks by which the device's busy time has grown.
uint64_t device_add_busy(struct device *device, struct interval busy);

static inline uint64_t site_and_amount(unsigned site, uint64_t amount)
{
    return amount << 16 | site;
}

ALWAYS_INLINE void record_tally(struct recorder *self, enum tally_type type, unsigned site,
                                uint64_t amount, uint64_t ticks)
{
    record_at(self, 0, RECORD_TALLY, type, site_and_amount(site, amount), ticks);
}

// Returns the time.
ALWAYS_INLINE uint64_t record_timed(struct recorder *self, enum record_type type,
                                    enum operation_type operation, uint64_t payload)
{
    uint64_t now = clock_ticks();
    record_at(self, now - self->window, type, operation, payload, 0);
    return self->pause.is_on ? session_ticks() : now - self->pause.ticks;
}
