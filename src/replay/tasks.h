// Replay of explicit tasks. On one thread they nest like calls; only an untied one leaves the stack
// before it ends.
#pragma once

#include "replay/frames.h"

enum {
    // For each task. A recursion through taskgroups would make more take quadratic time.
    MOST_FRAMES_SEARCHED = 64,
};

// A target task runs in the helpers' team, where a timeline can't name it.
HOT bool is_drawn_as_task(const struct replay *r, uint64_t task)
{
    return !(task & ID_TARGET) && !r->hooks.hide_tasks;
}

static inline void tally_task_flags(struct replay *r, unsigned site, unsigned flags)
{
    struct frame *creator = current_task(r);
    if (flags & TASK_FROM_SPLITTER && creator->family == FAMILY_TASK &&
        !(creator->flags & FRAME_SPLITTER)) {
        creator->flags |= FRAME_SPLITTER;
        untally(r, KIND_TASK_CREATE, id_site(creator->id));
        untally(r, KIND_TASK, id_site(creator->id));
    }
    for (flags &= TASK_FROM_SPLITTER - 1; flags; flags &= flags - 1)
        tally(r, (enum kind)(KIND_TASK_UNDEFERRED + __builtin_ctz(flags)), site);
}

HOT void create_task(struct replay *r, uint64_t time, unsigned site, unsigned flags)
{
    advance(r, time);
    close_idle_fork(r);
    uint32_t row = tally(r, KIND_TASK_CREATE, site);
    if (flags)
        tally_task_flags(r, site, flags);
    r->is.task_serial = serial_after(r->is.task_serial);
    uint64_t task = id_of_task(site, r->thread, r->is.task_serial, flags);
    // A thread on its own runs every task at once, whatever the program would allow.
    ask(r, ASK_TASK_CREATE, task, 0,
        current_team(r)->team_size > 1 ? flags : flags & ~(unsigned)TASK_UNDEFERRED);
    DRAW(r, enter, r->is.now, row);
    if (is_drawn_as_task(r, task))
        DRAW(r, task_create, r->is.now, current_team(r)->team, task);
    DRAW(r, leave, r->is.now, row);
}

HOT void start_task(struct replay *r, uint64_t task, bool resumed)
{
    close_idle_fork(r);
    bool drawn = is_drawn_as_task(r, task), is_critical = false;
    uint64_t shown_task = drawn ? task : current_task(r)->shown_task;
    uint32_t row;
    if (RARELY(resumed)) {
        ask(r, ASK_TASK_RESUME, task, 0, 0);
        r->is.resumed_at = r->is.events;
        row = row_for(r, KIND_TASK, id_site(task));
    } else {
        uint64_t on_path = ask(r, ASK_TASK_START, task, 0, 0).value;
        is_critical = (on_path == ON_PATH_YES) |
                      ((on_path == ON_PATH_AS_PARENT) & (current_task(r)->is_critical != 0));
        row = tally(r, KIND_TASK, id_site(task));
    }
    if (drawn)
        DRAW(r, task_switch, r->is.now, current_team(r)->team, task);
    if (RARELY(is_critical))
        DRAW(r, enter_critical_task, r->is.now, row);
    else if (!resumed || !drawn) // otherwise its region is still open
        DRAW(r, enter, r->is.now, row);

    struct frame *frame = push(r, KIND_TASK, FAMILY_TASK, row, ACTIVITY_USEFUL);
    frame->flags = (uint8_t)((resumed ? FRAME_RESUMED : 0) | (drawn ? 0 : FRAME_PLAIN));
    frame->id = task;
    frame->shown_task = shown_task;
    frame->outer_task = r->is.task;
    frame->outer_hidden.time = r->is.hidden_time;
    frame->outer_hidden.wait = r->is.hidden_wait;
    if (ASKS)
        frame->since = r->is.spent[ACTIVITY_USEFUL];
    if (REPLAY_MODE == MODE_DRAW)
        frame->is_critical = is_critical;
    r->is.task = depth(r);
}

static inline void reopen_taskgroup(struct replay *r, unsigned site)
{
    if (r->is.resumed_at != r->is.events || !(current_task(r)->flags & FRAME_RESUMED))
        return;
    uint32_t row = row_for(r, KIND_TASKGROUP, site);
    DRAW(r, enter, r->is.now, row);
    push(r, KIND_TASKGROUP, FAMILY_TASKGROUP, row, ACTIVITY_USEFUL)->flags = FRAME_RESUMED;
}

HOT void add_hosted(struct replay *r, uint32_t row, uint64_t time, uint64_t wait)
{
    replay_row(r, row)->hosted_time += time;
    replay_row(r, row)->hosted_wait += wait;
}

// Without the join, nothing else tells the own work of a region or a `single` from its tasks'.
HOT void book_with_team(struct replay *r, uint64_t time, uint64_t wait)
{
    const struct frame *frame = current_task(r);
    add_hosted(r, row_for(r, KIND_TEAM_TASKS, frame_site(r, frame)), time, wait);
    for (int left = MOST_FRAMES_SEARCHED; left-- && frame++ < r->top;)
        if (kind_is_serial(frame->kind))
            add_hosted(r, frame->row, time, wait);
}

// A task's call path tells where it was created, which need not be where it runs.
HOT void book_with_host(struct replay *r, uint64_t time, uint64_t wait)
{
    const struct frame *frame = r->top;
    for (int left = MOST_FRAMES_SEARCHED; left-- && frame > current_task(r); frame--)
        if (RARELY(kind_is_host(frame->kind))) {
            add_hosted(r, frame->row, time, wait);
            return;
        }
}

// After `task` was popped: an explicit task beneath it was suspended all the while, whereas an
// implicit one includes the tasks that ran inside it.
HOT void return_from_task(struct replay *r, const struct frame *task)
{
    r->is.hidden_time = task->outer_hidden.time;
    r->is.hidden_wait = task->outer_hidden.wait;
    uint64_t time = task_clock(r) - task->begin, wait = wait_clock(r) - task->waited;
    r->is.task = task->outer_task;
    if (ASKS && current_task(r)->family != FAMILY_TASK)
        r->task_work += r->is.spent[ACTIVITY_USEFUL] - task->since;
    if (current_task(r)->family == FAMILY_TASK) {
        r->is.hidden_time += time;
        r->is.hidden_wait += wait;
    } else if (!ASKS) {
        if (r->top->activity == ACTIVITY_WAIT)
            r->top->waited += wait; // a barrier's wait is its own alone
        book_with_host(r, time, wait);
        if (REPLAY_MODE == MODE_FOLD)
            book_with_team(r, time, wait);
    }
    if (!(task->flags & FRAME_PLAIN))
        DRAW(r, task_switch, r->is.now, current_team(r)->team, current_task(r)->shown_task);
}

HOT void complete_task(struct replay *r)
{
    const struct frame *task = r->top;
    ask(r, ASK_TASK_END, task->id, 0, 0);
    leave(r);
    if (!(task->flags & FRAME_PLAIN))
        DRAW(r, task_complete, r->is.now, current_team(r)->team, task->id);
    return_from_task(r, task);
}

// The task may release its locks on another thread, and this one would count them to its end.
static void settle_hold(struct replay *r, struct hold *hold)
{
    if (hold->lock && !hold->may_have_left) {
        replay_row(r, hold->row)->time += program_clock(r) - hold->acquired;
        hold->acquired = program_clock(r);
        hold->may_have_left = true;
    }
}

static void suspend_task(struct replay *r)
{
    settle_hold(r, &r->is.newest_hold);
    for (uint32_t i = 0; i < r->holds.count && i < MOST_OLDER_HOLDS; i++)
        settle_hold(r, table_at(&r->holds, r->holds.count - 1 - i));
    // Only taskgroups stay open across a suspension.
    uint32_t kept = r->is.task;
    while (kept < depth(r) && r->frames[kept + 1].family == FAMILY_TASKGROUP)
        kept++;
    unwind_to(r, kept);

    const struct frame *task = current_task(r);
    bool resumed = ask(r, ASK_TASK_SUSPEND, task->id, 0, 0).value;
    while (r->top >= task) {
        if (!resumed)
            r->top->flags |= FRAME_UNFINISHED;
        if (!resumed || task->flags & FRAME_PLAIN || r->top != task)
            draw_leave(r, r->top);
        pop(r);
    }
    return_from_task(r, task);
}

HOT uint64_t task_beneath(const struct replay *r, const struct frame *task)
{
    const struct frame *outer = &r->frames[task->outer_task];
    return outer->family == FAMILY_TASK ? outer->id : 0;
}

// How many tasks lie on `task`, if all of them are untied; otherwise 0.
static uint32_t untied_tasks_on(const struct replay *r, uint64_t task)
{
    const struct frame *frame = current_task(r);
    for (uint32_t count = 1; frame->family == FAMILY_TASK && frame->id & ID_UNTIED; count++) {
        if (task_beneath(r, frame) == task)
            return count;
        frame = &r->frames[frame->outer_task];
    }
    return 0;
}

// An untied task's last part can end without an event, when the thread that queued that part has
// not yet returned from doing so and reports the completion. The part was short, then, and ends
// with its last event, so that it never outlasts the completion.
static inline void note_current_task(struct replay *r, uint64_t task)
{
    for (uint32_t left = untied_tasks_on(r, task); left > 0; left--) {
        r->is.repairs[REPAIR_SILENT_SUSPENSION]++;
        suspend_task(r);
    }
}

HOT void switch_task(struct replay *r, uint64_t time, unsigned flags, uint64_t next)
{
    advance(r, time);
    const struct frame *task = current_task(r);
    if (task->family == FAMILY_TASK) {
        if (RARELY(flags & SWITCH_YIELD))
            tally(r, KIND_TASK_YIELDS, id_site(task->id));
        if (RARELY(flags & SWITCH_AWAY || next == task_beneath(r, task))) {
            suspend_task(r);
            return;
        }
        if (RARELY(next == task->id))
            return;
    }
    if (RARELY(next == 0))
        r->is.repairs[REPAIR_MISSING_BEGIN]++;
    else
        start_task(r, next, flags & SWITCH_RESUME);
}

HOT void end_task(struct replay *r, uint64_t time, unsigned outcome)
{
    if (RARELY(current_task(r)->family != FAMILY_TASK)) {
        r->is.repairs[REPAIR_MISSING_BEGIN]++;
        return;
    }
    advance(r, time);
    unwind_to(r, r->is.task);
    if (RARELY(outcome != TASK_COMPLETED))
        tally(r, outcome == TASK_CANCELLED ? KIND_TASK_CANCELLED : KIND_TASK_DETACHED,
              id_site(r->top->id));
    if (RARELY(outcome == TASK_DETACHED))
        ask(r, ASK_TASK_DETACH, r->top->id, 0, 0);
    complete_task(r);
}

static inline void fulfil_task(struct replay *r, uint64_t time, uint64_t task)
{
    advance(r, time);
    tally(r, KIND_TASK_FULFILLED, id_site(task));
    ask(r, ASK_TASK_FULFIL, task, 0, 0);
}
