// Hands one record to the part of the replay that it is for.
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
    // What is open lasted until now, unless it is in a region that another thread has ended.
    if (depth(r) > 0 && !(r->frames[1].flags & FRAME_WORKER))
        advance(r, time);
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
        book_count(r, record_arg(at), record_wide(at), record_ticks(at) == LAST_COUNT_TICKS);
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

HOT void decode(struct replay *r, const word *at, unsigned type, unsigned arg, uint64_t time)
{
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
        start_part(r, 0);
        break;
    case RECORD_REDUCTION_END:
        end_part(r, time, FAMILY_REDUCTION);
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
        fulfil_task(r, time, record_wide(at));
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
