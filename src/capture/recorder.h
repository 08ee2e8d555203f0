// One thread's way into its ring. In steady state a record costs a clock read and a few stores.
#pragma once

#include "capture/session.h"
#include "capture/store.h"

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))

// What the collectors remember between callbacks.
struct thread_context {
    uint64_t task;   // the explicit task that the records show as running, or 0
    uint64_t league; // from its fork or begin until the next fork
    uint32_t region_serial, task_serial;
    uint32_t fork_site; // of its last fork
    uint32_t locks_held;
    uint32_t kernel_site; // of the target region whose kernel it is running
    uint32_t open_taskloops;
    struct {
        uint64_t creator;
        unsigned site, flags;
    } taskloop;
};

struct recorder {
    _Alignas(128) struct ring *ring;
    uint64_t window;    // ticks in the last RECORD_TIME
    uint32_t next_look; // words in the ring at which a drain is considered again
    uint32_t epoch;     // as of the last drain
    uint32_t thread;
    struct thread_context context;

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

void record_slowly(struct recorder *self, enum record_type type, unsigned arg, uint64_t first,
                   uint64_t second);
void recorder_drain_with_team(struct recorder *self);

ALWAYS_INLINE void record_at(struct recorder *self, uint64_t ticks, enum record_type type,
                             unsigned arg, uint64_t first, uint64_t second)
{
    if (UNLIKELY(ticks >= RECORD_WINDOW_TICKS || ring_used(self->ring) > self->next_look))
        record_slowly(self, type, arg, first, second);
    else
        ring_put(self->ring, type, arg, ticks, first, second);
}

ALWAYS_INLINE void record(struct recorder *self, enum record_type type, unsigned arg,
                          uint64_t first, uint64_t second)
{
    record_at(self, clock_ticks() - self->window, type, arg, first, second);
}

// For what adds to a neighbouring record, and needs no time of its own.
ALWAYS_INLINE void record_untimed(struct recorder *self, enum record_type type, unsigned arg,
                                  uint64_t first)
{
    record_at(self, 0, type, arg, first, 0);
}

// To be called where a team's threads have just met, so that their drains delay the same barrier.
ALWAYS_INLINE void recorder_follow_team(struct recorder *self)
{
    if (UNLIKELY(atomic_load_explicit(&session.epoch, memory_order_relaxed) != self->epoch))
        recorder_drain_with_team(self);
}
