// What the tool keeps in a task's ompt_data_t: 0 for an implicit task, the id of a tied one, and
// for an untied one a pointer to what must travel with it from thread to thread.
#pragma once

#include "capture/recorder.h"

#include <omp-tools.h>

enum {
    UNTIED_TASKGROUPS = 4,
};

struct untied_task {
    uint64_t id;
    uint64_t ran, running_since; // ticks
    uint64_t beneath;            // the task that it interrupted with its latest part
    bool has_started;
    uint32_t open_taskgroups;
    struct {
        uint64_t began; // a value of `ran`
        unsigned site;
    } taskgroups[UNTIED_TASKGROUPS];
};

// The pointer shares its word with this tag and the site, which stays where ids have it.
enum {
    UNTIED_TAG = 4,
    UNTIED_TAG_SHIFT = 61,
    UNTIED_ALIGNMENT_BITS = 4,
};

// What is left of a cancelled one.
#define UNTIED_ENDED ((uint64_t)(UNTIED_TAG + 1) << UNTIED_TAG_SHIFT)

ALWAYS_INLINE struct untied_task *untied_task(const ompt_data_t *data)
{
    if (!UNLIKELY(data && data->value >> UNTIED_TAG_SHIFT == UNTIED_TAG))
        return NULL;
    uint64_t address = data->value & ((UINT64_C(1) << ID_SITE_SHIFT) - 1);
    return (struct untied_task *)(uintptr_t)(address << UNTIED_ALIGNMENT_BITS);
}

ALWAYS_INLINE uint64_t task_id(const ompt_data_t *data)
{
    const struct untied_task *untied = untied_task(data);
    return untied ? untied->id : data ? data->value : 0;
}

// An untied task can leave a thread without an event. The next task that the runtime names tells.
ALWAYS_INLINE void note_running_task(struct recorder *self, const ompt_data_t *data)
{
    if (UNLIKELY(self->context.task & ID_UNTIED) && task_id(data) != self->context.task) {
        self->context.task = task_id(data);
        record_untimed(self, RECORD_TASK_CURRENT, 0, self->context.task);
    }
}

void note_asked_task(struct recorder *self);

// For an event that names no task.
ALWAYS_INLINE void ask_for_running_task(struct recorder *self)
{
    if (UNLIKELY(self->context.task & ID_UNTIED))
        note_asked_task(self);
}

// These two are recorder_get() for an event that may be the first after such a leave.
ALWAYS_INLINE struct recorder *recorder_in_task(const ompt_data_t *task)
{
    struct recorder *self = recorder_get();
    if (self)
        note_running_task(self, task);
    return self;
}

ALWAYS_INLINE struct recorder *recorder_in_running_task(void)
{
    struct recorder *self = recorder_get();
    if (self)
        ask_for_running_task(self);
    return self;
}

// Leaves the plain id if memory runs out.
void untied_task_create(ompt_data_t *data, uint64_t id);
void untied_task_run(struct untied_task *task);
void untied_task_pause(struct untied_task *task);
void untied_task_reopen_taskgroups(struct recorder *self, const struct untied_task *task);
// These two come before the record of the end, to which they add the whole duration.
void untied_task_end(struct recorder *self, ompt_data_t *data, enum task_outcome outcome);
void untied_taskgroup_end(struct recorder *self, struct untied_task *task);
void untied_taskgroup_begin(struct untied_task *task, unsigned site);
