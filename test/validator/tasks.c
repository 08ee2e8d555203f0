#include "tasks.h"

#define TASK_FORMAT "task (team %u, creator %u, generation %u)"
#define TASK_FIELDS(task_id) (task_id)->team->id, (task_id)->creator, (task_id)->generation

bool task_id_equal(const TaskId *a, const TaskId *b)
{
    return a->team == b->team && a->creator == b->creator && a->generation == b->generation;
}

static gboolean keys_equal(const void *a, const void *b)
{
    return task_id_equal(a, b);
}

static guint key_hash(const void *key)
{
    const TaskId *id = key;
    return (id->team->id * 8191 + id->creator) * 1000003 + id->generation;
}

void tasks_start(Trace *trace)
{
    trace->tasks = g_hash_table_new(key_hash, keys_equal);
}

Task *task_new(void)
{
    Task *task = g_new0(Task, 1);
    task->visits = g_array_new(false, false, sizeof(Visit));
    return task;
}

void task_free(Task *task)
{
    g_array_unref(task->visits);
    g_free(task);
}

Task *task_current(const Thread *thread)
{
    if (!thread->membership->current)
        REJECT(thread, "task-current", "no TaskSwitch follows the TaskComplete");
    return thread->membership->current;
}

static const Visit *innermost_visit(const Task *task)
{
    return &g_array_index(task->visits, Visit, task->visits->len - 1);
}

void task_require_empty_stack(const Task *task, OTF2_LocationRef location, OTF2_TimeStamp time,
                              const char *moment)
{
    if (task->visits->len)
        reject_at(location, time, "open-region", "\"%s\" is still open at %s",
                  innermost_visit(task)->region->name, moment);
}

void task_enter(const Thread *thread, Region *region)
{
    Visit visit = {region, thread->time};
    g_array_append_val(task_current(thread)->visits, visit);
}

void task_leave(const Thread *thread, Region *region)
{
    Task *task = task_current(thread);
    if (!task->visits->len)
        REJECT(thread, "leave-mismatch", "Leave \"%s\", but the current task is in no region",
               region->name);
    const Visit *visit = innermost_visit(task);
    if (visit->region != region)
        REJECT(thread, "leave-mismatch", "Leave \"%s\", but the current task is in \"%s\"",
               region->name, visit->region->name);
    region->visits++;
    region->ticks += thread->time - visit->entered;
    g_array_set_size(task->visits, task->visits->len - 1);
}

static bool is_thread_alone(const Comm *comm, const Thread *thread)
{
    return comm->group->size == 1 && comm->group->members[0] == thread->location;
}

static void check_team(const Thread *thread, const TaskId *id)
{
    const Membership *membership = thread->membership;
    if (membership->fork.open)
        REJECT(thread, "task-team", "a task event lies between Fork and Join, outside the team");
    if (membership->comm ? id->team != membership->comm : !is_thread_alone(id->team, thread))
        REJECT(thread, "task-team", TASK_FORMAT " is not of the location's team", TASK_FIELDS(id));
}

bool task_create(Trace *trace, Thread *thread, const TaskId *id)
{
    check_team(thread, id);
    task_current(thread);
    if (id->creator != thread->membership->rank || id->generation == 0)
        REJECT(thread, "task-creator", "rank %u cannot create " TASK_FORMAT,
               thread->membership->rank, TASK_FIELDS(id));
    if (g_hash_table_contains(trace->tasks, id))
        return POSTPONE(thread, "task-duplicate", TASK_FORMAT " is created while alive",
                        TASK_FIELDS(id));
    Task *task = task_new();
    task->id = *id;
    task->instance = thread->membership->instance;
    task->created_on = thread->location->id;
    task->created = thread->time;
    g_hash_table_insert(trace->tasks, &task->id, task);
    trace->tasks_created++;
    return true;
}

bool task_switch(const Trace *trace, Thread *thread, const TaskId *id)
{
    check_team(thread, id);
    Membership *membership = thread->membership;
    Task *next = membership->implicit;
    if (id->generation == 0) {
        if (id->creator != membership->rank)
            REJECT(thread, "task-implicit", "rank %u switches to the implicit task of rank %u",
                   membership->rank, id->creator);
    } else {
        next = g_hash_table_lookup(trace->tasks, id);
        if (!next)
            return POSTPONE(thread, "task-unknown", TASK_FORMAT " is not created, or has completed",
                            TASK_FIELDS(id));
        if (next->instance != membership->instance)
            return POSTPONE(thread, "task-team", TASK_FORMAT " is of another instance of the team",
                            TASK_FIELDS(id));
        if (next->running_on && next->running_on != thread)
            return POSTPONE(thread, "task-concurrent", TASK_FORMAT " is running elsewhere",
                            TASK_FIELDS(id));
    }
    if (membership->current)
        membership->current->running_on = NULL;
    membership->current = next;
    next->running_on = thread;
    return true;
}

void task_complete(Trace *trace, Thread *thread, const TaskId *id)
{
    check_team(thread, id);
    Task *task = thread->membership->current;
    if (!task || !task_id_equal(&task->id, id))
        REJECT(thread, "task-complete", TASK_FORMAT " is not the current explicit task",
               TASK_FIELDS(id));
    task_require_empty_stack(task, thread->location->id, thread->time, "TaskComplete");
    g_hash_table_remove(trace->tasks, id);
    task_free(task);
    thread->membership->current = NULL;
    trace->tasks_completed++;
}

void tasks_finish(const Trace *trace)
{
    GHashTableIter tasks;
    g_hash_table_iter_init(&tasks, trace->tasks);
    for (void *value; g_hash_table_iter_next(&tasks, NULL, &value);) {
        const Task *task = value;
        if (trace->tasks_must_complete)
            reject_at(task->created_on, task->created, "task-unfinished",
                      TASK_FORMAT " never completes", TASK_FIELDS(&task->id));
        task_require_empty_stack(task, task->created_on, task->created,
                                 "the end of the trace, in the task created here");
    }
}
