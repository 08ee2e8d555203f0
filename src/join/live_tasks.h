// The tasks between their creation and their end. Millions come and go, so none is ever moved.
#pragma once

#include "join/strands.h"
#include "record/record.h"

enum task_state {
    TASK_IS_NEW,
    TASK_IS_RUNNING,
    TASK_IS_SUSPENDED,
};

struct task {
    struct task *next; // in its bucket
    uint64_t id;
    uint64_t home, created_at;
    struct strand *strand;
    spool_place suspension;
    uint32_t suspended_on;
    enum task_state state;
};

struct live_tasks {
    struct task **buckets;
    size_t count, mask;
    struct pool pool;
};

// Where the task is linked, or would be.
static inline struct task **live_task_link(const struct live_tasks *tasks, uint64_t id)
{
    // A thread's tasks have neighbouring buckets, or else a long backlog would miss the cache.
    size_t bucket = (table_hash(id_thread(id)) + id_serial(id)) & tasks->mask;
    struct task **link = &tasks->buckets[bucket];
    while (*link && (*link)->id != id)
        link = &(*link)->next;
    return link;
}

static inline void live_tasks_grow(struct live_tasks *tasks)
{
    enum {
        FIRST_BUCKETS = 1024,
    };
    g_autofree struct task **old = tasks->buckets;
    size_t old_count = old ? tasks->mask + 1 : 0;
    tasks->mask = MAX(FIRST_BUCKETS, 2 * old_count) - 1;
    tasks->buckets = g_new0(struct task *, tasks->mask + 1);
    for (size_t i = 0; i < old_count; i++)
        for (struct task *task; (task = old[i]);) {
            old[i] = g_steal_pointer(&task->next);
            *live_task_link(tasks, task->id) = task;
        }
}

// `link` is the empty one for the task's id.
static inline void live_task_add(struct live_tasks *tasks, struct task **link, struct task task)
{
    *link = pool_take(&tasks->pool, sizeof task);
    **link = task;
    if (G_UNLIKELY(++tasks->count > tasks->mask / 2))
        live_tasks_grow(tasks);
}

static inline void live_task_remove(struct live_tasks *tasks, struct task **link)
{
    struct task *task = *link;
    g_assert(task);
    *link = task->next;
    pool_return(&tasks->pool, task);
    tasks->count--;
}

static inline void live_tasks_free(struct live_tasks *tasks, struct graph *graph)
{
    for (size_t i = 0; i <= tasks->mask; i++)
        for (const struct task *task = tasks->buckets[i]; task; task = task->next)
            strand_free(graph, task->strand);
    g_free(tasks->buckets);
    pool_free(&tasks->pool);
}
