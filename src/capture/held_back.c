#include "capture/held_back.h"

#include "capture/pauses.h"

#include <errno.h>
#include <stdlib.h>

// For each end, its begins.
static const uint64_t begins_of[1 << RECORD_TYPE_BITS] = {
    [RECORD_JOIN] = RECORD_BIT(RECORD_FORK),
    [RECORD_IMPLICIT_END] = RECORD_BIT(RECORD_PRIMARY_BEGIN) | RECORD_BIT(RECORD_WORKER_BEGIN),
    [RECORD_TASK_END] = RECORD_BIT(RECORD_TASK_SWITCH),
    [RECORD_WORK_END] = RECORD_BIT(RECORD_WORK_BEGIN),
    [RECORD_MASKED_END] = RECORD_BIT(RECORD_MASKED_BEGIN),
    [RECORD_SYNC_END] = RECORD_BIT(RECORD_SYNC_BEGIN),
    [RECORD_WAIT_END] = RECORD_BIT(RECORD_WAIT_BEGIN),
    [RECORD_OPERATION_END] = RECORD_BIT(RECORD_OPERATION_BEGIN),
    [RECORD_REDUCTION_END] = RECORD_BIT(RECORD_REDUCTION_BEGIN),
};

#define MEMBERS (begins_of[RECORD_IMPLICIT_END])
#define TASKS (MEMBERS | RECORD_BIT(RECORD_TASK_SWITCH))

void held_back_start(struct held_back *held)
{
    *held = (struct held_back){held->entries, 0, held->capacity, .running = ID_UNTIED};
}

uint32_t held_back_level(const struct held_back *held)
{
    return held->count ? held->entries[held->count - 1].level : 0;
}

static struct held *newest_before(const struct held_back *held, uint32_t end, uint64_t types)
{
    for (uint32_t i = end; i-- > 0;)
        if (RECORD_BIT(held->entries[i].event.type) & types)
            return &held->entries[i];
    return NULL;
}

static struct held *newest(const struct held_back *held, uint64_t types)
{
    return newest_before(held, held->count, types);
}

static struct held *top_if(const struct held_back *held, enum record_type type)
{
    struct held *top = held->count ? &held->entries[held->count - 1] : NULL;
    return top && top->event.type == type ? top : NULL;
}

// A lock outlasts the construct in which it was set.
static void drop_from(struct held_back *held, const struct held *first)
{
    uint32_t kept = first ? (uint32_t)(first - held->entries) : 0;
    for (uint32_t i = kept; i < held->count; i++)
        if (held->entries[i].is_granted) {
            held->entries[kept] = held->entries[i];
            held->entries[kept].level = kept ? held->entries[kept - 1].level : 0;
            kept++;
        }
    held->count = kept;
}

static void write_at(struct recorder *self, uint64_t time, struct event event)
{
    if (recorder_make_room(self, event.type))
        recorder_put(self, time ? time : pauses_stamp(self), &event);
}

static void write_skipped(struct recorder *self, uint64_t time, uint32_t barriers)
{
    if (barriers)
        write_at(self, time, (struct event){RECORD_BARRIERS_SKIPPED, 0, barriers, 0});
}

void held_back_write(struct recorder *self, uint64_t time)
{
    struct held_back *held = &self->pause.held;
    uint32_t count = held->count, skipped = held->skipped;
    held->count = held->skipped = 0;
    // One time for all: a restart must not be noticed half way.
    uint64_t step = time ? 2 : 0;
    time = time ? time : session_ticks();
    write_skipped(self, time, skipped);
    for (uint32_t i = 0; i < count; i++) {
        const struct held *entry = &held->entries[i];
        uint64_t at = time + step * entry->level + (step && entry->event.type != RECORD_FORK);
        write_at(self, at, entry->event);
        write_skipped(self, at, entry->skipped);
        if (entry->is_granted)
            write_at(self, at, (struct event){.type = RECORD_ACQUIRED});
    }
}

static bool write_all(struct recorder *self)
{
    held_back_write(self, 0);
    return true;
}

static bool hold(struct recorder *self, const struct event *event, uint32_t level)
{
    struct held_back *held = &self->pause.held;
    if (held->count == held->capacity) {
        int error = errno;
        struct held *entries =
            reallocarray(held->entries, 2 * held->capacity + 16, sizeof *entries);
        errno = error;
        if (!entries)
            return write_all(self);
        held->entries = entries;
        held->capacity = 2 * held->capacity + 16;
    }
    held->entries[held->count++] =
        (struct held){.event = *event, .beneath = held->running, .level = level};
    return false;
}

// Some threads have a barrier in the records and others don't, so each says how many it left out.
// The first is told at once, as it ends the stretch in which the pause began.
static void skip_barrier(struct recorder *self)
{
    struct held_back *held = &self->pause.held;
    struct held *member = newest(held, MEMBERS);
    if (member) {
        member->skipped++;
    } else if (held->has_skipped) {
        held->skipped++;
    } else {
        held->has_skipped = true;
        write_skipped(self, 0, 1);
    }
}

static bool take_end(struct recorder *self, const struct event *event)
{
    struct held_back *held = &self->pause.held;
    uint64_t begins = begins_of[event->type];
    bool stays_in_task = !(begins & (TASKS | RECORD_BIT(RECORD_FORK)));
    const struct held *begin = newest(held, begins | (stays_in_task ? TASKS : 0));
    if (begin && !(RECORD_BIT(begin->event.type) & begins))
        return false;
    drop_from(held, begin);
    if (begin && event->type == RECORD_SYNC_END && sync_is_inner_barrier(event->arg))
        skip_barrier(self);
    if (!begin && event->type == RECORD_IMPLICIT_END)
        held->skipped = held->has_skipped = false;
    return !begin;
}

// A task whose creation is written must be seen to run.
static bool take_switch(struct recorder *self, const struct event *event)
{
    struct held_back *held = &self->pause.held;
    struct held *task = newest(held, TASKS);
    bool runs_held_task = task && task->event.type == RECORD_TASK_SWITCH;
    if (runs_held_task && (event->arg & SWITCH_AWAY || event->first == task->beneath)) {
        drop_from(held, task);
        return false;
    }
    if (runs_held_task && event->first == task->event.first)
        return false;
    // Whether a task that is written leaves here, only the replay can tell.
    bool may_suspend = !task && held->running & ID_UNTIED;
    if (may_suspend || !(event->first & ID_UNTRACKED))
        return write_all(self);
    return hold(self, event, held_back_level(held));
}

// As in the replay, the untied tasks that lie on the named one have left.
static bool take_current_task(struct recorder *self, uint64_t current, bool is_guess)
{
    struct held_back *held = &self->pause.held;
    const struct held *task = newest(held, TASKS);
    while (task && task->event.type == RECORD_TASK_SWITCH && task->event.first & ID_UNTIED) {
        if (task->beneath == current) {
            drop_from(held, task);
            return false;
        }
        const struct held *next = newest_before(held, (uint32_t)(task - held->entries), TASKS);
        if (!next && is_guess)
            return task->beneath & ID_UNTIED && write_all(self);
        if (!next)
            drop_from(held, task);
        task = next;
    }
    return !task;
}

static bool take_lock_event(struct held_back *held, const struct event *event)
{
    if (event->type == RECORD_ACQUIRED) {
        struct held *request = top_if(held, RECORD_ACQUIRE);
        return !request || request->is_granted || !(request->is_granted = true);
    }
    for (uint32_t i = held->count; i-- > 0;) {
        struct held *entry = &held->entries[i];
        if (entry->is_granted && entry->event.first >> 16 == event->first >> 16) {
            memmove(entry, entry + 1, (--held->count - i) * sizeof *entry);
            return false;
        }
    }
    return true;
}

// These have no end of their own: a try that failed, a cancelled loop, and GCC's `single`.
static void drop_unended(struct held_back *held, const struct event *event)
{
    const struct held *request = top_if(held, RECORD_ACQUIRE);
    held->count -= request && !request->is_granted && event->type != RECORD_ACQUIRED;
    if ((event->type == RECORD_WORK_BEGIN && event->arg != WORK_TASKLOOP) ||
        (event->type == RECORD_SYNC_BEGIN && sync_is_inner_barrier(event->arg)))
        held->count -= top_if(held, RECORD_WORK_BEGIN) != NULL;
}

// Before OpenMP 5.1, a worker's differs from others only by having no address.
static bool begins_last_barrier(const struct event *event)
{
    return sync_is_closing(event->arg) ||
           (event->arg <= SYNC_BARRIER_IMPLICIT_OLD && !event->first);
}

static bool take(struct recorder *self, const struct event *event)
{
    struct held_back *held = &self->pause.held;
    uint32_t level = held_back_level(held);
    switch (event->type) {
    case RECORD_THREAD_BEGIN:
    case RECORD_THREAD_END:
    case RECORD_INITIAL_BEGIN:
    case RECORD_CPUS:
    case RECORD_DEVICE:
        return true;
    case RECORD_FORK:
        return hold(self, event, level + (level < DEEPEST_HELD_LEVEL));
    case RECORD_PRIMARY_BEGIN:
        return !top_if(held, RECORD_FORK) || hold(self, event, level);
    case RECORD_WORKER_BEGIN:
        drop_from(held, NULL);
        return !self->pause.offered_level || hold(self, event, self->pause.offered_level);
    case RECORD_TASK_SWITCH:
        return take_switch(self, event);
    case RECORD_TASK_CURRENT:
        return take_current_task(self, event->first, event->arg);
    case RECORD_TASK_REOPEN:
        return !newest(held, TASKS) ||
               hold(self, &(struct event){RECORD_SYNC_BEGIN, SYNC_TASKGROUP, event->first, 0},
                    level);
    case RECORD_ACQUIRED:
    case RECORD_RELEASED:
        return take_lock_event(held, event);
    case RECORD_SYNC_BEGIN:
    case RECORD_WAIT_BEGIN:
        // A worker's next event comes after the region's end, too late to write this one.
        if (begins_last_barrier(event) && !newest(held, MEMBERS))
            return write_all(self);
        return hold(self, event, level);
    case RECORD_WORK_BEGIN:
    case RECORD_MASKED_BEGIN:
    case RECORD_REDUCTION_BEGIN:
    case RECORD_OPERATION_BEGIN:
    case RECORD_ACQUIRE:
        return hold(self, event, level);
    default:
        return begins_of[event->type] && take_end(self, event);
    }
}

bool held_back_take(struct recorder *self, const struct event *event)
{
    drop_unended(&self->pause.held, event);
    bool is_written = take(self, event);
    self->pause.held.running = self->context.task;
    return is_written;
}

bool held_back_is_ended_by(const struct held_back *held, const struct event *event)
{
    if (event->type == RECORD_JOIN)
        return top_if(held, RECORD_FORK);
    bool closes = event->type == RECORD_IMPLICIT_END ||
                  ((event->type == RECORD_SYNC_END || event->type == RECORD_WAIT_END) &&
                   (sync_is_closing(event->arg) || event->arg <= SYNC_BARRIER_IMPLICIT_OLD));
    const struct held *member = closes ? newest(held, MEMBERS) : NULL;
    return member && member->event.type == RECORD_WORKER_BEGIN;
}
