// The decoding loop. It is compiled once for each REPLAY_MODE, without the other modes' hooks.
#pragma once

#include "replay/phrases.h"

// In their own team, hidden helpers only sleep until there is a task.
static void let_helper_sleep(struct replay *r)
{
    if (r->is.is_helper && frame_site(r, r->top) == SITE_RUNTIME)
        r->top->activity = ACTIVITY_IDLE;
}

// Any record, with every precaution. False at the replay's limit.
static __attribute__((noinline)) bool decode_carefully(struct replay *r, const word *at)
{
    unsigned type = record_type(at);
    if (type == RECORD_TIME) {
        r->is.window = record_wide(at);
        return true;
    }
    uint64_t time = r->is.window + record_ticks(at);
    if (time > r->until)
        return false;
    if (r->is.begin == 0)
        r->is.begin = r->is.now = time;
    if (r->is.late_barrier_end && type != RECORD_IMPLICIT_END)
        settle_late_barrier(r);
    r->is.late_barrier_end = 0;
    decode(r, at, type, record_arg(at), time);
    let_helper_sleep(r);
    return true;
}

HOT bool needs_care(const struct replay *r)
{
    return r->is.begin == 0 || r->is.is_helper || r->is.late_barrier_end ||
           r->is.window > r->until || r->until - r->is.window < RECORD_WINDOW_TICKS;
}

static enum replay_status decode_all(struct replay *r, const word *at, const word *end)
{
    size_t words = (size_t)(end - at);
    const word *pause = words > r->slice ? at + r->slice : end;
    const word *careful = words > LONGEST_PHRASE ? end - LONGEST_PHRASE : at;
    careful = careful < pause ? careful : pause;
    while (at < pause) {
        if (!needs_care(r))
            while (at < careful && take_phrase(r, &at))
                ;
        if (at >= pause)
            break;
        if (record_words(record_type(at)) - 1 >= (size_t)(end - at))
            return REPLAY_DAMAGED;
        if (!decode_carefully(r, at))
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
        book_open_hold(r, &r->is.newest_hold);
    for (uint32_t i = 0; i < r->holds.count; i++)
        book_open_hold(r, table_at(&r->holds, i));
    if (!r->is.end)
        r->is.end = r->is.now;
    ask(r, ASK_THREAD_END, 0, 0, 0);
}
