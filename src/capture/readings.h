// Reads a thread's counters at the boundaries that need them, and records how much they grew.
#pragma once

#include "capture/recorder.h"

struct counter_source {
    // For the calling thread; returns how many counters it has, 0 for none.
    unsigned (*open)(int *handle);
    bool (*read)(int handle, long long *values);
    void (*close)(int handle);
};

// Before any thread records.
void readings_enable(const struct counter_source *source);
void readings_forget_parent(void);

// Within an excursion.
void readings_add_thread(struct recorder *self);
void readings_remove_thread(struct recorder *self);

// Before the event's own record, which has `time`.
void readings_take(struct recorder *self, const struct event *event, uint64_t time);

// For the calling thread, once the recording has stopped. Async-signal-safe, given a source that
// takes no lock to read.
void readings_take_last(void);
bool readings_are_awaited(void);

// What is counted between these two is the tool's own, and left out.
void readings_hold(struct recorder *self);
void readings_restart(struct recorder *self);
