// Notes where a thread is, by a timer on its own CPU time. The signal handler only adds to a table
// of the thread's, which goes into the ring before its next record: the replay knows the rest.
#pragma once

#include "capture/recorder.h"

// Before any thread records. Says why, if sampling is impossible.
void samples_enable(unsigned per_second);
void samples_forget_parent(void);

// Within an excursion.
void samples_add_thread(struct recorder *self);
void samples_remove_thread(struct recorder *self);

// For every event, also in a pause.
void samples_follow(struct recorder *self, const struct event *event);
// Moves the table into the ring.
void samples_record(struct recorder *self, enum record_type next);
// The same for all threads, once the others are parked. Async-signal-safe.
void samples_record_last(void);

// Samples between these two are the tool's own, and left out.
void samples_hold(struct recorder *self);
void samples_restart(struct recorder *self);
