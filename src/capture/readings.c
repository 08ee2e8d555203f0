#include "capture/readings.h"

#include "capture/pauses.h"

#include <errno.h>
#include <stdlib.h>

struct readings {
    int handle;
    unsigned count;
    _Atomic bool is_in_use; // so a signal handler must leave it alone
    bool has_ended;
    struct event previous;
    uint64_t read_at, measured_at; // one moment, with and without the pauses before it
    long long last[COUNTER_LIMIT];
    uint64_t unrecorded[COUNTER_LIMIT];
};

static const struct counter_source *source;
static _Atomic int awaited; // threads that have yet to take their last reading

void readings_enable(const struct counter_source *counters)
{
    source = counters;
}

void readings_forget_parent(void)
{
    awaited = 0;
}

void readings_add_thread(struct recorder *self)
{
    struct readings *readings = source ? calloc(1, sizeof *readings) : NULL;
    if (!readings || !(readings->count = source->open(&readings->handle))) {
        free(readings);
        return;
    }
    // The ring's page faults would count as the program's.
    memset(self->ring->words, 0, RING_WORDS * sizeof(word));
    readings->is_in_use = true;
    self->readings = readings;
    awaited++;
    readings_restart(self);
}

void readings_remove_thread(struct recorder *self)
{
    if (!self->readings)
        return;
    awaited -= !self->readings->has_ended;
    source->close(self->readings->handle);
    free(self->readings);
}

static void set_in_use(struct readings *readings, bool is_in_use)
{
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(&readings->is_in_use, is_in_use, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

static bool read_counters(const struct readings *readings, long long *values)
{
    int error = errno;
    bool is_read = source->read(readings->handle, values);
    errno = error;
    return is_read;
}

void readings_restart(struct recorder *self)
{
    struct readings *readings = self->readings;
    if (!readings)
        return;
    set_in_use(readings, true);
    read_counters(readings, readings->last);
    readings->read_at = clock_ticks();
    readings->measured_at = session_ticks();
    set_in_use(readings, false);
}

static void collect(struct readings *readings, double share)
{
    long long values[COUNTER_LIMIT];
    if (!read_counters(readings, values))
        return;
    for (unsigned i = 0; i < readings->count; i++) {
        uint64_t growth =
            values[i] > readings->last[i] ? (uint64_t)(values[i] - readings->last[i]) : 0;
        readings->unrecorded[i] += share < 1 ? (uint64_t)((double)growth * share) : growth;
        readings->last[i] = values[i];
    }
}

// A thread can only read its own counters, and learns of a pause at its next event. It takes the
// counts since its last reading to be spread evenly over that time.
void readings_hold(struct recorder *self)
{
    struct readings *readings = self->readings;
    if (!readings)
        return;
    set_in_use(readings, true);
    uint64_t now = clock_ticks(), measured_now = session_ticks();
    double share = (double)(int64_t)(measured_now - readings->measured_at) /
                   (double)(now - readings->read_at + 1);
    collect(readings, pauses_have_changed(self) ? (share > 0 ? share : 0) : !self->pause.is_on);
    readings->read_at = now;
    readings->measured_at = measured_now;
    set_in_use(readings, false);
}

static bool needs_reading(const struct recorder *self, const struct event *event)
{
    static const uint64_t boundaries =
        RECORD_BIT(RECORD_THREAD_END) | RECORD_BIT(RECORD_FORK) | RECORD_BIT(RECORD_PRIMARY_BEGIN) |
        RECORD_BIT(RECORD_WORKER_BEGIN) | RECORD_BIT(RECORD_WORK_BEGIN) |
        RECORD_BIT(RECORD_WORK_END) | RECORD_BIT(RECORD_MASKED_BEGIN) |
        RECORD_BIT(RECORD_MASKED_END) | RECORD_BIT(RECORD_SYNC_BEGIN) |
        RECORD_BIT(RECORD_TASK_SWITCH) | RECORD_BIT(RECORD_TASK_END) | RECORD_BIT(RECORD_ACQUIRE) |
        RECORD_BIT(RECORD_ACQUIRED) | RECORD_BIT(RECORD_RELEASED) |
        RECORD_BIT(RECORD_OPERATION_BEGIN) | RECORD_BIT(RECORD_OPERATION_END);
    const struct event *previous = &self->readings->previous;
    switch (event->type) {
    case RECORD_SYNC_END: // a worker reports its last barrier's end only when it is needed again
        return !sync_is_closing(event->arg) || self->context.open_forks;
    case RECORD_WAIT_BEGIN:
        return previous->type != RECORD_SYNC_BEGIN || event->arg == SYNC_TASKGROUP;
    case RECORD_IMPLICIT_END: // a team of one has no last barrier
        return previous->type != RECORD_SYNC_END ||
               !(sync_is_closing(previous->arg) || recorder_is_worker(self));
    default:
        return RECORD_BIT(event->type) & boundaries;
    }
}

// The first counter's record marks the reading.
static void record_growth(struct recorder *self, uint64_t ticks)
{
    struct readings *readings = self->readings;
    for (unsigned i = 0; i < readings->count; i++)
        if (i == 0 || readings->unrecorded[i])
            ring_put(self->ring, RECORD_COUNT, i, ticks, readings->unrecorded[i], 0);
    memset(readings->unrecorded, 0, sizeof readings->unrecorded);
}

void readings_take(struct recorder *self, const struct event *event, uint64_t time)
{
    struct readings *readings = self->readings;
    bool is_needed = needs_reading(self, event);
    readings->previous = *event;
    if (!is_needed)
        return;
    set_in_use(readings, true);
    if (!self->pause.is_on) {
        collect(readings, 1);
        readings->measured_at = time;
        readings->read_at = time + self->pause.ticks;
    }
    record_growth(self, 0);
    set_in_use(readings, false);
}

void readings_take_last(void)
{
    struct recorder *self = own_recorder;
    struct readings *readings = self ? self->readings : NULL;
    if (!readings || readings->has_ended)
        return;
    readings->has_ended = true;
    if (!readings->is_in_use &&
        ring_used(self->ring) < RING_WORDS - COUNTER_LIMIT * RECORD_MAX_WORDS) {
        readings_hold(self);
        record_growth(self, LAST_COUNT_TICKS);
    }
    awaited--;
}

bool readings_are_awaited(void)
{
    return awaited > 0;
}
