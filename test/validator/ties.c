#include "ties.h"

#include "tasks.h"

static const Event *peek_same_time(const Thread *thread, unsigned ahead)
{
    const Event *event = stream_peek(thread->stream, ahead);
    return event && event->time == thread->time ? event : NULL;
}

/* Whether the task that the event at `start` switches to is suspended again at the same time. */
static bool is_passing_turn(const Thread *thread, unsigned start)
{
    const Event *event;
    for (unsigned ahead = start + 1; (event = peek_same_time(thread, ahead)); ahead++)
        if (event->kind == EVENT_TASK_SWITCH || event->kind == EVENT_TASK_COMPLETE)
            return event->kind == EVENT_TASK_SWITCH;
    return false;
}

static bool has_passing_turn(const Thread *thread, const TaskId *id)
{
    const Event *event;
    for (unsigned ahead = 0; (event = peek_same_time(thread, ahead)); ahead++)
        if (event->kind == EVENT_TASK_SWITCH && task_id_equal(&event->task, id) &&
            is_passing_turn(thread, ahead))
            return true;
    return false;
}

/* Whether the regions that the thread's turn leaves without entering them are open in `task`. */
static bool turn_fits_stack(const Thread *thread, const Task *task)
{
    unsigned inherited = task->visits->len;
    unsigned entered = 0;
    const Event *event;
    for (unsigned ahead = 1;
         (event = peek_same_time(thread, ahead)) && event->kind != EVENT_TASK_SWITCH; ahead++) {
        if (event->kind == EVENT_ENTER) {
            entered++;
        } else if (event->kind == EVENT_LEAVE && entered) {
            entered--;
        } else if (event->kind == EVENT_LEAVE) {
            if (!inherited)
                return false;
            inherited--;
            if (g_array_index(task->visits, Visit, inherited).region != event->region)
                return false;
        }
    }
    return true;
}

bool tie_should_yield(const Trace *trace, const GPtrArray *tied, const Thread *thread)
{
    const Event *event = stream_peek(thread->stream, 0);
    if (tied->len == 1 || event->kind != EVENT_TASK_SWITCH)
        return false;
    const Task *task = g_hash_table_lookup(trace->tasks, &event->task);
    if (!task)
        return false;
    if (is_passing_turn(thread, 0))
        return !turn_fits_stack(thread, task);
    for (unsigned i = 0; i < tied->len; i++)
        if (tied->pdata[i] != thread && has_passing_turn(tied->pdata[i], &task->id))
            return true;
    return false;
}
