// Stops and restarts the measurement. While it is paused the records' clock stands still, so no
// time figure has to know of pauses.
#pragma once

#include "capture/recorder.h"

// Whether the recording begins paused. Before session_begin().
void pauses_prepare(bool start_paused);
void pauses_forget_parent(void);

// From any thread. Each returns whether it changed anything.
bool pauses_pause(void);
bool pauses_resume(void);
bool pauses_end(void); // a pause for good
// Brings the results folder up to date with every thread's records.
void pauses_flush(void);

// Within an excursion.
void pauses_add_thread(struct recorder *self);
void pauses_remove_thread(struct recorder *self);

// Whether the event is to be written now. If not, it may be later.
bool pauses_admit(struct recorder *self, const struct event *event);
// The time for a record that is written now.
uint64_t pauses_stamp(struct recorder *self);

// The records' time at an earlier reading of the clock.
uint64_t pauses_time_at(uint64_t clock);

static inline bool pauses_have_changed(const struct recorder *self)
{
    return session.pause.changes != self->pause.changes_seen;
}

// A region that was forked in a pause has its level among such regions in the top bits of its
// data, for its workers to see.
enum {
    HELD_LEVEL_SHIFT = 61,
    DEEPEST_HELD_LEVEL = 7,
};
