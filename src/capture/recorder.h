// One thread's way into its ring. In steady state a record costs a clock read and a few stores.
#pragma once

#include "capture/held_back.h"
#include "capture/session.h"
#include "capture/store.h"

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))

// What the collectors remember between callbacks.
struct thread_context {
    uint64_t task;   // the explicit task that the records show as running, or 0
    uint64_t league; // from its fork or begin until the next fork
    uint32_t region_serial, task_serial, untracked_serial;
    uint32_t fork_site; // of its last fork
    uint32_t meeting;   // names the fork or barrier that it last left, alike in all of the team
    uint32_t locks_held;
    uint32_t open_forks;
    bool is_worker;       // in another thread's region
    uint32_t kernel_site; // of the target region whose kernel it is running
    uint32_t open_taskloops;
    struct {
        uint64_t creator;
        unsigned site, flags;
    } taskloop;
};

// What a thread knows of the pauses.
struct pause_view {
    uint32_t changes_seen;
    bool is_on;
    bool is_exempt;              // its records tell of earlier times
    uint64_t ticks;              // in the pauses that are over
    _Atomic uint64_t resumed_at; // when the pause that it is in ended; 0 if it has not
    uint32_t offered_level;      // of the region that it is about to work in; see pauses.h
    _Atomic uint64_t held_region, kept_region;
    struct held_back held;
    struct recorder *next, **link; // among all threads
};

struct recorder {
    _Alignas(128) struct ring *ring;
    uint64_t window; // ticks in the last RECORD_TIME
    // From this many words in the ring on, records take the slow way. 0 for a thread that has
    // counters or samples, is in a pause, or has yet to hear of one.
    _Atomic uint32_t gate;
    uint32_t epoch; // as of the last drain
    uint32_t thread;
    struct thread_context context;

    uint32_t next_look; // words in the ring at which a drain is considered again
    bool has_new_window;
    _Atomic bool has_backup;
    struct readings *readings;
    struct samples *_Atomic samples;
    struct pause_view pause;
    uint64_t drained_at;
    enum thread_type type;
    const char *ring_home;
    void *signal_stack;
    struct store store;
};

extern _Thread_local struct recorder *own_recorder
    __attribute__((visibility("hidden"), tls_model("initial-exec")));

void recorders_start(void);
void recorder_attach(enum thread_type type);
void recorder_detach(void);
struct recorder *recorder_attach_unannounced(void);
// For records that are no thread's own. Its users take turns. NULL if it can't be had.
struct recorder *recorder_new_unbound(void);
// Drains, if the calling thread records, and leaves it attached.
void recorder_flush(void);

// NULL if this thread's events can't be recorded.
ALWAYS_INLINE struct recorder *recorder_get(void)
{
    return UNLIKELY(!own_recorder) ? recorder_attach_unannounced() : own_recorder;
}

// For the parts of the slow way. False if the ring is full for good.
bool recorder_make_room(struct recorder *self, enum record_type next);
void recorder_put(struct recorder *self, uint64_t time, const struct event *event);
void recorder_set_gate(struct recorder *self);

bool record_slowly(struct recorder *self, enum record_type type, unsigned arg, uint64_t first,
                   uint64_t second);
void recorder_drain_with_team(struct recorder *self);

ALWAYS_INLINE bool record_at(struct recorder *self, uint64_t ticks, enum record_type type,
                             unsigned arg, uint64_t first, uint64_t second)
{
    if (UNLIKELY(ticks >= RECORD_WINDOW_TICKS ||
                 ring_used(self->ring) >= atomic_load_explicit(&self->gate, memory_order_relaxed)))
        return record_slowly(self, type, arg, first, second);
    ring_put(self->ring, type, arg, ticks, first, second);
    return true;
}

// False in a pause, unless the record can't be left out.
ALWAYS_INLINE bool record(struct recorder *self, enum record_type type, unsigned arg,
                          uint64_t first, uint64_t second)
{
    return record_at(self, clock_ticks() - self->window, type, arg, first, second);
}

// For what adds to a neighbouring record, and needs no time of its own.
ALWAYS_INLINE void record_untimed(struct recorder *self, enum record_type type, unsigned arg,
                                  uint64_t first)
{
    record_at(self, 0, type, arg, first, 0);
}

// In its innermost region.
ALWAYS_INLINE bool recorder_is_worker(const struct recorder *self)
{
    return self->context.is_worker && !self->context.open_forks;
}

// A worker hears of its region's end only when it is next needed. That time says nothing, and
// reading it would delay the next region.
ALWAYS_INLINE void record_region_end(struct recorder *self, enum record_type type, unsigned arg)
{
    if (recorder_is_worker(self))
        record_untimed(self, type, arg, 0);
    else
        record(self, type, arg, 0, 0);
}

// To be called where a team's threads have just met, so that their drains delay the same barrier.
ALWAYS_INLINE void recorder_follow_team(struct recorder *self)
{
    if (UNLIKELY(atomic_load_explicit(&session.epoch, memory_order_relaxed) != self->epoch))
        recorder_drain_with_team(self);
}
