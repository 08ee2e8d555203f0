#include "merge.h"

#include "locks.h"
#include "tasks.h"
#include "teams.h"
#include "ties.h"

static bool apply(Trace *trace, Thread *thread, const Event *event)
{
    switch (event->kind) {
    case EVENT_ENTER:
        task_enter(thread, event->region);
        break;
    case EVENT_LEAVE:
        task_leave(thread, event->region);
        break;
    case EVENT_FORK:
        team_fork(trace, thread);
        break;
    case EVENT_JOIN:
        return team_join(thread);
    case EVENT_TEAM_BEGIN:
        return team_begin(trace, thread, event->team);
    case EVENT_TEAM_END:
        team_end(thread, event->team);
        break;
    case EVENT_TASK_CREATE:
        return task_create(trace, thread, &event->task);
    case EVENT_TASK_SWITCH:
        return task_switch(trace, thread, &event->task);
    case EVENT_TASK_COMPLETE:
        task_complete(trace, thread, &event->task);
        break;
    case EVENT_ACQUIRE:
        return lock_acquire(trace, thread, event->lock.id, event->lock.order);
    case EVENT_RELEASE:
        return lock_release(trace, thread, event->lock.id, event->lock.order);
    case EVENT_OTHER:
        break;
    }
    return true;
}

static bool is_due(const Thread *thread)
{
    const Event *event = stream_peek(thread->stream, 0);
    return event && event->time == thread->time;
}

static bool step(Trace *trace, Thread *thread)
{
    if (!apply(trace, thread, stream_peek(thread->stream, 0)))
        return false;
    stream_advance(thread->stream);
    trace->events++;
    return true;
}

/* Yielding is only a guess, so a rule is broken only if no thread at all can take a step. */
static void step_without_yielding(Trace *trace, const GPtrArray *tied)
{
    const Thread *stuck = NULL;
    for (unsigned i = 0; i < tied->len; i++) {
        Thread *thread = tied->pdata[i];
        if (!is_due(thread))
            continue;
        if (step(trace, thread))
            return;
        if (!stuck)
            stuck = thread;
    }
    if (stuck)
        REJECT(stuck, stuck->obstacle.rule, "%s", stuck->obstacle.detail);
}

/* Events with one timestamp have no order across locations: any order that works is accepted. */
static void check_instant(Trace *trace, const GPtrArray *tied)
{
    bool unfinished;
    do {
        uint64_t events_before = trace->events;
        unfinished = false;
        for (unsigned i = 0; i < tied->len; i++) {
            Thread *thread = tied->pdata[i];
            while (is_due(thread)) {
                if (tie_should_yield(trace, tied, thread) || !step(trace, thread)) {
                    unfinished = true;
                    break;
                }
            }
        }
        if (trace->events == events_before)
            step_without_yielding(trace, tied);
    } while (unfinished);
}

static gint compare_due(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
    const Thread *a = left;
    const Thread *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->location->id > b->location->id) - (a->location->id < b->location->id);
}

static void enqueue(GTree *queue, Thread *thread)
{
    const Event *next = stream_peek(thread->stream, 0);
    if (next) {
        thread->time = next->time;
        g_tree_insert(queue, thread, NULL);
    }
}

static Thread *earliest(GTree *queue)
{
    GTreeNode *node = g_tree_node_first(queue);
    return node ? g_tree_node_key(node) : NULL;
}

static void open_threads(Trace *trace, OTF2_Reader *reader)
{
    const GPtrArray *locations = trace->definitions.in_order[DEF_LOCATION];
    streams_prepare(reader, &trace->definitions);
    trace->threads = g_ptr_array_new();
    for (unsigned i = 0; i < locations->len; i++) {
        Thread *thread = g_new0(Thread, 1);
        thread->location = locations->pdata[i];
        thread->stream = stream_open(reader, &trace->definitions, thread->location);
        g_ptr_array_add(trace->threads, thread);
    }
}

void merge_and_check(Trace *trace, OTF2_Reader *reader)
{
    open_threads(trace, reader);
    teams_start(trace);
    tasks_start(trace);
    locks_start(trace);

    GTree *queue = g_tree_new_with_data(compare_due, NULL);
    GPtrArray *tied = g_ptr_array_new();
    for (unsigned i = 0; i < trace->threads->len; i++)
        enqueue(queue, trace->threads->pdata[i]);
    for (Thread *thread; (thread = earliest(queue));) {
        OTF2_TimeStamp now = thread->time;
        g_ptr_array_set_size(tied, 0);
        for (; thread && thread->time == now; thread = earliest(queue)) {
            g_ptr_array_add(tied, thread);
            g_tree_remove(queue, thread);
        }
        check_instant(trace, tied);
        for (unsigned i = 0; i < tied->len; i++)
            enqueue(queue, tied->pdata[i]);
    }
    g_ptr_array_unref(tied);
    g_tree_unref(queue);

    teams_finish(trace);
    tasks_finish(trace);
}
