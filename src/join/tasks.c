// Follows each task from its creation to its end, on whichever threads that happens.
#include "join/sweep.h"

enum task_state {
    TASK_IS_NEW,
    TASK_IS_RUNNING,
    TASK_IS_SUSPENDED,
};

struct task {
    uint64_t id;
    uint64_t scope;
    reply_place suspension;
    uint32_t suspended_on;
    enum task_state state;
};

void tasks_start(struct sweep *sweep)
{
    tables_start(&sweep->tasks, sizeof(struct task));
}

// False if the step contradicts what is known of the task.
static bool take_step(struct sweep *sweep, struct swept_thread *thread, const struct question *step,
                      reply_place reply)
{
    uint64_t scope = regions_scope(sweep, thread);
    uint32_t index = table_find(&sweep->tasks, step->subject);
    if (step->type == ASK_TASK_CREATE && index == TABLE_ABSENT) {
        ((struct task *)tables_entry(&sweep->tasks, step->subject))->scope = scope;
        return scope != 0;
    }
    if (step->type == ASK_TASK_CREATE || index == TABLE_ABSENT)
        return false;

    struct task *task = table_at(&sweep->tasks, index);
    enum task_state expected = step->type == ASK_TASK_START    ? TASK_IS_NEW
                               : step->type == ASK_TASK_RESUME ? TASK_IS_SUSPENDED
                                                               : TASK_IS_RUNNING;
    bool fits = task->state == expected && task->scope == scope;
    if (task->state == TASK_IS_SUSPENDED)
        replies_amend(sweep->threads[task->suspended_on].replies, task->suspension,
                      ASK_TASK_SUSPEND, &(struct reply){.resumed = true});
    task->state = step->type == ASK_TASK_SUSPEND ? TASK_IS_SUSPENDED : TASK_IS_RUNNING;
    task->suspension = reply;
    task->suspended_on = thread->index;
    if (step->type == ASK_TASK_END)
        table_remove(&sweep->tasks, index);
    return fits;
}

void tasks_follow(struct sweep *sweep, struct swept_thread *thread, const struct question *step)
{
    reply_place reply = step->type == ASK_TASK_SUSPEND
                            ? replies_add(thread->replies, ASK_TASK_SUSPEND, (struct reply){0})
                            : 0;
    // A target task runs in the helpers' team, and the timeline shows it as a plain region.
    if (!(step->subject & ID_TARGET) && !take_step(sweep, thread, step, reply))
        sweep->join->tasks_conflict = true;
}

void tasks_finish(struct sweep *sweep)
{
    sweep->join->tasks_are_unfinished = sweep->tasks.count > 0;
    table_free(&sweep->tasks);
}
