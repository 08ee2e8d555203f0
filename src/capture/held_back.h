// The begins that a thread meets in a pause. One that ends in the same pause is never written;
// the others are written when the measurement restarts.
#pragma once

#include "record/record.h"

struct recorder;

struct event {
    enum record_type type;
    unsigned arg;
    uint64_t first, second;
};

struct held {
    struct event event;
    uint64_t beneath; // of an explicit task: the one that it interrupted
    uint32_t level;   // among the regions that were forked in the pause
    uint32_t skipped; // of an implicit task: barriers that it has passed
    bool is_granted;  // of a request for a lock
};

struct held_back {
    struct held *entries; // a stack
    uint32_t count, capacity;
    uint32_t skipped; // barriers passed in the innermost region that is written
    bool has_skipped;
    uint64_t running; // the task as of the last event
};

void held_back_start(struct held_back *held);
// True if the event must be written, pause or not.
bool held_back_take(struct recorder *self, const struct event *event);
// From `time` on, in an order that all threads agree on; 0 in the middle of a pause.
void held_back_write(struct recorder *self, uint64_t time);

// Whether this reports the end of a region that is held back, and may have been over in the pause.
bool held_back_is_ended_by(const struct held_back *held, const struct event *event);
// Of the newest entry.
uint32_t held_back_level(const struct held_back *held);
