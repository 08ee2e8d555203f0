#include "task_data.h"

#include "call_site.h"

#include <errno.h>
#include <stdlib.h>

void note_asked_task(struct recorder *self)
{
    const ompt_data_t *task = call_site_running_task().data;
    if (task)
        note_running_task(self, task);
}

void untied_task_create(ompt_data_t *data, uint64_t id)
{
    int error = errno;
    struct untied_task *task = malloc(sizeof *task);
    errno = error;
    uint64_t address = (uintptr_t)task >> UNTIED_ALIGNMENT_BITS;
    if (!task || address >> ID_SITE_SHIFT || address << UNTIED_ALIGNMENT_BITS != (uintptr_t)task) {
        free(task);
        data->value = id;
        return;
    }
    *task = (struct untied_task){.id = id};
    data->value = (uint64_t)UNTIED_TAG << UNTIED_TAG_SHIFT | id_make(id_site(id), 0, 0) | address;
}

static uint64_t ticks_run(const struct untied_task *task)
{
    return task->ran + (task->running_since ? session_ticks() - task->running_since : 0);
}

void untied_task_run(struct untied_task *task)
{
    task->has_started = true;
    if (!task->running_since)
        task->running_since = session_ticks();
}

void untied_task_pause(struct untied_task *task)
{
    task->ran = ticks_run(task);
    task->running_since = 0;
}

void untied_task_reopen_taskgroups(struct recorder *self, const struct untied_task *task)
{
    for (uint32_t i = 0; i < task->open_taskgroups && i < UNTIED_TASKGROUPS; i++)
        record_untimed(self, RECORD_TASK_REOPEN, 0, task->taskgroups[i].site);
}

void untied_task_end(struct recorder *self, ompt_data_t *data, enum task_outcome outcome)
{
    struct untied_task *task = untied_task(data);
    record_untimed(self, RECORD_TASK_DURATION, 0, ticks_run(task));
    data->value = outcome == TASK_CANCELLED ? UNTIED_ENDED : task->id;
    free(task);
}

void untied_taskgroup_begin(struct untied_task *task, unsigned site)
{
    uint32_t index = task->open_taskgroups++;
    if (index < UNTIED_TASKGROUPS) {
        task->taskgroups[index].began = ticks_run(task);
        task->taskgroups[index].site = site;
    }
}

void untied_taskgroup_end(struct recorder *self, struct untied_task *task)
{
    if (!task->open_taskgroups)
        return;
    if (--task->open_taskgroups < UNTIED_TASKGROUPS)
        record_untimed(self, RECORD_TASK_DURATION, 0,
                       ticks_run(task) - task->taskgroups[task->open_taskgroups].began);
}
