// Explicit tasks and their dependences.
#include "call_paths.h"
#include "collectors.h"
#include "task_data.h"

enum {
    // ompt_task_undeferred and the four after it, in the order of enum task_flag.
    FIRST_PROPERTY_BIT = 27,
};
_Static_assert(ompt_task_undeferred >> FIRST_PROPERTY_BIT == TASK_UNDEFERRED &&
                   ompt_task_mergeable >> FIRST_PROPERTY_BIT == TASK_MERGEABLE,
               "flags are shifted into place");

void on_task_create(ompt_data_t *parent, const ompt_frame_t *frame, ompt_data_t *task, int flags,
                    int has_dependences, const void *address)
{
    struct recorder *self = recorder_in_task(parent);
    if (!self || !task)
        return;
    if (UNLIKELY(flags & ompt_task_taskwait)) {
        record(self, RECORD_SYNC_BEGIN, SYNC_TASKWAIT_DEPEND, call_site(self, address), 0);
        return;
    }
    unsigned properties = (unsigned)flags >> FIRST_PROPERTY_BIT |
                          (flags & ompt_task_target ? TASK_TARGET : 0U) |
                          (has_dependences ? TASK_DEPENDENT : 0U);
    unsigned site = site_unless_stale(self, &address);
    if (is_odd(site))
        site = call_site_of_odd_task(self, address, site, &properties);
    if (UNLIKELY(call_paths_are_on))
        site = call_path(self, site, frame, PATH_END_TASK);
    // The replay numbers tasks by counting these records.
    bool is_tracked = record(self, RECORD_TASK_CREATE, 0, site | properties << 16, 0);
    uint32_t *serial = is_tracked ? &self->context.task_serial : &self->context.untracked_serial;
    *serial = serial_after(*serial);
    task->value =
        id_of_task(site, self->thread, *serial, properties) | (is_tracked ? 0 : ID_UNTRACKED);
    if (UNLIKELY(properties & TASK_UNTIED))
        untied_task_create(task, task->value);
}

static void begin_part(struct recorder *self, unsigned flags, const ompt_data_t *task)
{
    struct untied_task *untied = untied_task(task);
    bool resumes = untied && untied->has_started;
    if (untied)
        untied->beneath = self->context.task;
    self->context.task = task_id(task);
    record(self, RECORD_TASK_SWITCH, flags | (resumes ? SWITCH_RESUME : 0U), self->context.task, 0);
    if (resumes)
        untied_task_reopen_taskgroups(self, untied);
}

// A task that the runtime restarts at once, for want of room in the queue, is its own parent.
static uint64_t task_after(const ompt_data_t *prior, const ompt_data_t *next)
{
    if (prior != next)
        return task_id(next);
    return untied_task(prior) ? untied_task(prior)->beneath : 0;
}

static void switch_carefully(struct recorder *self, ompt_data_t *prior, unsigned flags,
                             ompt_data_t *next)
{
    struct untied_task *leaving = untied_task(prior), *coming = untied_task(next);
    if (prior != next)
        note_running_task(self, prior);
    bool was_running = task_id(prior) == self->context.task;
    if (leaving && was_running)
        untied_task_pause(leaving);
    if (was_running && (prior == next || (leaving && task_id(next) == leaving->beneath))) {
        self->context.task = task_after(prior, next);
        record(self, RECORD_TASK_SWITCH, flags | SWITCH_AWAY, 0, 0);
        if (prior == next)
            return;
    } else {
        begin_part(self, flags, next);
    }
    if (coming)
        untied_task_run(coming);
}

static void end_carefully(struct recorder *self, ompt_data_t *prior, enum task_outcome outcome,
                          ompt_data_t *next)
{
    // In a cancelled taskgroup, libomp reports an untied task's suspension as its end, and then
    // the end again when it discards the rest.
    if (prior && prior->value == UNTIED_ENDED)
        return;
    // A cancelled task never starts, and an untied one can end on a thread that it has left. But
    // when the running task is tied and not the one to go on with, the prior one is merely wrong.
    uint64_t running = self->context.task, after = task_after(prior, next);
    if (task_id(prior) != running && (!running || running & ID_UNTIED || running == after)) {
        // Untied tasks have left unseen. They lay on the prior one, unless that never started.
        if (running & ID_UNTIED && running != after)
            record_untimed(self, RECORD_TASK_CURRENT, outcome == TASK_CANCELLED, task_id(prior));
        if (outcome == TASK_CANCELLED)
            note_running_task(self, next);
        begin_part(self, SWITCH_IMPLIED, prior);
    }
    if (untied_task(prior))
        untied_task_end(self, prior, outcome);
    self->context.task = after;
    record(self, RECORD_TASK_END, outcome, 0, 0);
    if (untied_task(next))
        untied_task_run(untied_task(next));
}

static void end_taskwait_depend(struct recorder *self)
{
    ask_for_running_task(self);
    record(self, RECORD_SYNC_END, SYNC_TASKWAIT_DEPEND, 0, 0);
}

static __attribute__((noinline)) void schedule_carefully(struct recorder *self, ompt_data_t *prior,
                                                         ompt_task_status_t status,
                                                         ompt_data_t *next)
{
    if (status == ompt_taskwait_complete)
        end_taskwait_depend(self);
    else if (status == ompt_task_early_fulfill || status == ompt_task_late_fulfill ||
             (status == ompt_task_cancel && !next))
        // From any thread, so what an untied task's data points to is not for this one to read.
        record(self, RECORD_TASK_FULFIL, status == ompt_task_late_fulfill,
               untied_task(prior) ? id_make(id_site(prior->value), 0, 0) : task_id(prior), 0);
    else if (status == ompt_task_complete)
        end_carefully(self, prior, TASK_COMPLETED, next);
    else if (status == ompt_task_cancel || status == ompt_task_detach)
        end_carefully(self, prior, status == ompt_task_cancel ? TASK_CANCELLED : TASK_DETACHED,
                      next);
    else
        switch_carefully(self, prior, status == ompt_task_yield ? SWITCH_YIELD : 0, next);
}

void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next)
{
    struct recorder *self = recorder_get();
    if (!self)
        return;
    bool is_plain = prior && next && prior->value == self->context.task &&
                    (prior->value | next->value) < ID_UNTIED;
    if (is_plain && status == ompt_task_switch) {
        self->context.task = next->value;
        record(self, RECORD_TASK_SWITCH, 0, next->value, 0);
    } else if (is_plain && status == ompt_task_complete) {
        self->context.task = next->value;
        record(self, RECORD_TASK_END, TASK_COMPLETED, 0, 0);
    } else {
        schedule_carefully(self, prior, status, next);
    }
}

void on_dependences(ompt_data_t *task, const ompt_dependence_t *dependences, int count)
{
    enum {
        OUT_ALL_MEMORY = 34,
        INOUT_ALL_MEMORY = 35,
    };
    struct recorder *self = recorder_get();
    for (int i = 0; self && dependences && i < count; i++) {
        unsigned type = dependences[i].dependence_type;
        bool is_doacross = type == DEPENDENCE_SINK || type == DEPENDENCE_SOURCE;
        record_untimed(self, RECORD_DEPENDENCE,
                       type == OUT_ALL_MEMORY || type == INOUT_ALL_MEMORY ? DEPENDENCE_ALL_MEMORY
                                                                          : record_arg_from(type),
                       dependences[i].variable.value);
        if (is_doacross) // the other entries are the same wait's further dimensions
            break;
    }
}

void on_task_dependence(ompt_data_t *source, ompt_data_t *sink)
{
    struct recorder *self = recorder_get();
    // The source may end on another thread at any moment.
    uint64_t id = source ? __atomic_load_n(&source->value, __ATOMIC_RELAXED) : 0;
    if (self)
        record_untimed(self, RECORD_TASK_EDGE, 0, id >> UNTIED_TAG_SHIFT >= UNTIED_TAG ? 0 : id);
}
