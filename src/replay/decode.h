// The decoding loop. It is compiled once for each REPLAY_MODE, without the other modes' hooks.
#pragma once

#include "replay/measures.h"
#include "replay/operations.h"

static void close_top(struct replay *r)
{
    if (ends_with_region(r))
        end_worker(r);
    else if (r->top->family == FAMILY_MEMBER)
        end_primary(r);
    else if (r->top->family == FAMILY_FORK)
        leave_fork(r);
    else if (r->top->family == FAMILY_TASK)
        complete_task(r);
    else if (r->top->family == FAMILY_BARRIER)
        leave_barrier(r);
    else if (r->top->family == FAMILY_WORK || r->top->family == FAMILY_MASKED)
        leave_part(r);
    else if (r->top->family == FAMILY_OFFLOAD)
        leave_offload(r);
    else
        leave(r);
}

static void spend_in_tool(struct replay *r, uint64_t time, uint64_t duration)
{
    advance(r, time);
    uint32_t row = tally(r, KIND_TOOL, SITE_NONE);
    DRAW(r, enter, r->is.now, row);
    advance_as(r, duration < r->until - time ? time + duration : r->until, ACTIVITY_TOOL);
    DRAW(r, leave, r->is.now, row);
}

static void end_thread(struct replay *r, uint64_t time)
{
    unwind_to(r, 0);
    advance(r, time);
    r->is.end = r->is.now;
}

// Records that are the tool's notes, not the runtime's events.
HOT void decode_note(struct replay *r, const word *at, uint64_t time)
{
    r->is.events--;
    switch (record_type(at)) {
    case RECORD_TOOL:
        spend_in_tool(r, time, record_wide(at));
        break;
    case RECORD_TASK_CURRENT:
        note_current_task(r, record_wide(at));
        break;
    case RECORD_TASK_REOPEN:
        reopen_taskgroup(r, record_site(at));
        break;
    case RECORD_CHUNKS:
        count_chunks(r, record_wide(at));
        break;
    case RECORD_CPUS:
        r->is.first_cpu = at[1];
        r->is.cpus = at[2];
        break;
    case RECORD_COUNT:
        book_count(r, record_arg(at), record_wide(at));
        break;
    case RECORD_SAMPLE:
        book_sample(r, record_arg(at), record_wide(at), record_wide(at + 2));
        break;
    case RECORD_BARRIERS_SKIPPED:
        skip_barriers(r, time, at[1]);
        break;
    case RECORD_TALLY:
        book_tally(r, record_arg(at), at);
        break;
    case RECORD_DEVICE_BEGAN:
        r->device_began = record_wide(at);
        break;
    default:
        r->is.whole_duration = record_wide(at);
        r->is.whole_duration_at = r->is.events + 1;
    }
}

HOT void decode(struct replay *r, const word *at, unsigned type, uint64_t time)
{
    unsigned arg = record_arg(at);
    r->is.events++;
    switch (type) {
    case RECORD_TOOL:
    case RECORD_TASK_CURRENT:
    case RECORD_TASK_REOPEN:
    case RECORD_TASK_DURATION:
    case RECORD_CHUNKS:
    case RECORD_CPUS:
    case RECORD_TALLY:
    case RECORD_DEVICE_BEGAN:
    case RECORD_COUNT:
    case RECORD_SAMPLE:
    case RECORD_BARRIERS_SKIPPED:
        decode_note(r, at, time);
        break;
    case RECORD_THREAD_BEGIN:
        begin_thread(r, time, arg);
        break;
    case RECORD_THREAD_END:
        end_thread(r, time);
        break;
    case RECORD_FORK:
        begin_fork(r, time, arg, record_wide(at), at[3]);
        break;
    case RECORD_JOIN:
        end_fork(r, time);
        break;
    case RECORD_PRIMARY_BEGIN:
        begin_primary(r, time, at[1]);
        break;
    case RECORD_WORKER_BEGIN:
        begin_worker(r, time, arg, record_wide(at), at[3]);
        break;
    case RECORD_IMPLICIT_END:
        end_implicit_task(r, time, arg);
        break;
    case RECORD_WORK_BEGIN:
        begin_work(r, time, arg, record_site(at), record_wide(at) >> 16);
        break;
    case RECORD_WORK_END:
        end_part(r, time, FAMILY_WORK);
        break;
    case RECORD_MASKED_BEGIN:
        begin_plainly(r, time, KIND_MASKED, FAMILY_MASKED, record_site(at));
        start_part(r, 0);
        break;
    case RECORD_MASKED_END:
        end_part(r, time, FAMILY_MASKED);
        break;
    case RECORD_SYNC_BEGIN:
        begin_sync(r, time, arg, record_site(at));
        break;
    case RECORD_SYNC_END:
        end_sync(r, time, arg);
        break;
    case RECORD_WAIT_BEGIN:
        begin_wait(r, time, arg, record_site(at));
        break;
    case RECORD_WAIT_END:
        end_wait(r, time, arg);
        break;
    case RECORD_REDUCTION_BEGIN:
        begin_plainly(r, time, KIND_REDUCTION, FAMILY_REDUCTION, record_site(at));
        break;
    case RECORD_REDUCTION_END:
        end_plainly(r, time, FAMILY_REDUCTION);
        break;
    case RECORD_TASK_CREATE:
        create_task(r, time, record_site(at), at[1] >> 16);
        break;
    case RECORD_TASK_SWITCH:
        r->is.events -= (arg & SWITCH_IMPLIED) != 0;
        switch_task(r, time, arg, record_wide(at));
        break;
    case RECORD_TASK_END:
        end_task(r, time, arg);
        break;
    case RECORD_TASK_FULFIL:
        tally(r, KIND_TASK_FULFILLED, id_site(record_wide(at)));
        break;
    case RECORD_DEPENDENCE:
        note_dependence(r, arg, record_wide(at));
        break;
    case RECORD_ACQUIRE:
        request_lock(r, time, arg, record_site(at), record_wide(at) >> 16);
        break;
    case RECORD_ACQUIRED:
        acquire_lock(r, time);
        break;
    case RECORD_RELEASED:
        release_lock(r, time, arg, record_wide(at) >> 16);
        break;
    case RECORD_NEST_LOCK:
        if (arg)
            acquire_again(r);
        break;
    case RECORD_LOCK_DESTROY:
        advance(r, time);
        ask(r, ASK_DESTROY, record_wide(at) >> 16, 0, 0);
        break;
    case RECORD_DISPATCH:
        begin_chunk(r, time, record_wide(at), record_wide(at + 2));
        break;
    case RECORD_FLUSH:
        mark(r, time, KIND_FLUSH, site_or_enclosing(r, record_site(at)));
        break;
    case RECORD_CANCEL:
        note_cancel(r, time, record_site(at), at[1] >> 16);
        break;
    case RECORD_ERROR:
        mark(r, time, arg ? KIND_FATAL_ERROR : KIND_WARNING, site_or_enclosing(r, record_site(at)));
        break;
    case RECORD_OPERATION_BEGIN:
        begin_operation(r, time, arg, record_site(at), record_wide(at) >> 16);
        break;
    case RECORD_OPERATION_END:
        end_operation(r, time, arg);
        break;
    case RECORD_DEVICE:
        book_device_event(r, arg, at);
        break;
    default: // adds nothing to a profile or a timeline
        break;
    }
}

// False at the replay's limit.
HOT bool decode_in_time(struct replay *r, const word *at, unsigned type)
{
    if (type == RECORD_TIME) {
        r->is.window = record_wide(at);
        return true;
    }
    uint64_t time = r->is.window + record_ticks(at);
    if (RARELY(time > r->until))
        return false;
    if (RARELY(r->is.begin == 0))
        r->is.begin = r->is.now = time;
    if (RARELY(r->is.late_barrier_end)) {
        if (type != RECORD_IMPLICIT_END)
            settle_late_barrier(r);
        r->is.late_barrier_end = 0;
    }
    decode(r, at, type, time);
    return true;
}

static __attribute__((noinline)) bool decode_rare(struct replay *r, const word *at)
{
    return decode_in_time(r, at, record_type(at));
}

// With the type a constant, so is the length, and the next record need not wait for this one.
#define COMMON(type)                                                                               \
    case type:                                                                                     \
        if (RARELY(record_words(type) > (size_t)(end - at)))                                       \
            return REPLAY_DAMAGED;                                                                 \
        if (RARELY(!decode_in_time(r, at, type)))                                                  \
            return REPLAY_REACHED_LIMIT;                                                           \
        at += record_words(type);                                                                  \
        break

static enum replay_status decode_all(struct replay *r, const word *at, const word *end)
{
    for (const word *pause = (size_t)(end - at) > r->slice ? at + r->slice : end; at < pause;)
        switch (record_type(at)) {
            COMMON(RECORD_FORK);
            COMMON(RECORD_JOIN);
            COMMON(RECORD_PRIMARY_BEGIN);
            COMMON(RECORD_WORKER_BEGIN);
            COMMON(RECORD_IMPLICIT_END);
            COMMON(RECORD_WORK_BEGIN);
            COMMON(RECORD_WORK_END);
            COMMON(RECORD_SYNC_BEGIN);
            COMMON(RECORD_SYNC_END);
            COMMON(RECORD_TASK_CREATE);
            COMMON(RECORD_TASK_SWITCH);
            COMMON(RECORD_TASK_END);
            COMMON(RECORD_ACQUIRE);
            COMMON(RECORD_ACQUIRED);
            COMMON(RECORD_RELEASED);
        default:
            if (record_words(record_type(at)) - 1 >= (size_t)(end - at))
                return REPLAY_DAMAGED;
            if (!decode_rare(r, at))
                return REPLAY_REACHED_LIMIT;
            at += record_words(record_type(at));
        }
    r->is.position -= (size_t)(end - at);
    return at < end ? REPLAY_PAUSED : REPLAY_FED;
}

// A worker in its closing barrier may be idle after a region that ended in good order.
static void mark_unfinished(struct replay *r, uint64_t end)
{
    if (!ends_with_region(r) || r->top[r->top->kind == KIND_BARRIER_CLOSING ? -1 : 0].until >= end)
        for (struct frame *frame = r->top; frame > r->frames; frame--)
            frame->flags |= FRAME_UNFINISHED;
}

static void close_whole_thread(struct replay *r, uint64_t end)
{
    enum kind kind;
    if (replay_awaits_lock(r, &kind))
        wait_for_lock(r, end);
    mark_unfinished(r, end);
    while (depth(r) > 0) {
        if (!ends_with_region(r))
            advance(r, end);
        close_top(r);
    }
    if (r->is.begin && !r->is.end)
        advance(r, end);
}

static void close_truncated_thread(struct replay *r, uint64_t end)
{
    mark_unfinished(r, end);
    // Its workers' records may go on, and a region must outlast them. No clock counts tool time.
    uint64_t tool = r->is.spent[ACTIVITY_TOOL];
    while (depth(r) > 0) {
        if (r->top->family == FAMILY_MEMBER && !ends_with_region(r))
            advance_as(r, end, ACTIVITY_TOOL);
        close_top(r);
    }
    r->is.spent[ACTIVITY_IDLE] += r->is.spent[ACTIVITY_TOOL] - tool;
    r->is.spent[ACTIVITY_TOOL] = tool;
}

static void close_all(struct replay *r, uint64_t end, bool is_whole)
{
    if (is_whole)
        close_whole_thread(r, end);
    else
        close_truncated_thread(r, end);
    // Locks that are still held.
    if (r->is.newest_hold.lock)
        book_hold(r, &r->is.newest_hold);
    for (uint32_t i = 0; i < r->holds.count; i++)
        book_hold(r, table_at(&r->holds, i));
    if (!r->is.end)
        r->is.end = r->is.now;
    ask(r, ASK_THREAD_END, 0, 0, 0);
}
