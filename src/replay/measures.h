// Replay of counter readings and samples. Both tell of the time since the record before them, in
// which the open frames did not change.
#pragma once

#include "replay/locks.h"

// A request for a lock has no frame until it is granted.
static inline uint32_t row_of_request(struct replay *r)
{
    enum kind kind;
    return replay_awaits_lock(r, &kind) ? row_for(r, kind, r->is.request.site) : 0;
}

struct growth {
    unsigned counter;
    uint64_t amount;
    bool is_wait;
};

static inline void count_for_row(struct replay *r, uint64_t row, struct growth growth)
{
    struct count *count = entry_for(r, &r->counts, count_key((uint32_t)row, growth.counter));
    count->total += growth.amount;
    count->wait += growth.is_wait ? growth.amount : 0;
}

static inline void count_for_frame(struct replay *r, uint32_t index, struct growth growth)
{
    const struct frame *frame = &r->frames[index];
    if (frame->row && frame->family != FAMILY_FORK)
        count_for_row(r, frame->row, growth);
}

// Like time, counts go to all that is open but suspended explicit tasks.
static inline void count_for_open_frames(struct replay *r, struct growth growth)
{
    for (uint32_t top = depth(r), task = r->is.task, team = r->is.team;;) {
        for (uint32_t index = task; index <= top; index++)
            count_for_frame(r, index, growth);
        for (uint32_t index = team; index < task && r->frames[index].family != FAMILY_TASK; index++)
            count_for_frame(r, index, growth);
        if (team == 0)
            return;
        top = team - 1;
        task = r->frames[team].outer_task;
        team = r->frames[team].outer_team;
    }
}

static inline void book_count(struct replay *r, unsigned counter, uint64_t amount, bool is_last)
{
    uint32_t request = row_of_request(r);
    if (HOOKED(r, timeline) && r->hooks.timeline->count)
        DRAW(r, count, counter, amount, request != 0);
    if (!amount)
        return;
    struct growth growth = {counter, amount, request || r->top->activity != ACTIVITY_USEFUL};
    count_for_row(r, 0, growth);
    // The worker's region may have ended long ago.
    if (is_last && r->top->kind == KIND_BARRIER_CLOSING && ends_with_region(r))
        return;
    count_for_open_frames(r, growth);
    if (request)
        count_for_row(r, request, growth);
    if (r->is.newest_hold.lock)
        count_for_row(r, r->is.newest_hold.row, growth);
    for (uint32_t i = 0; i < r->holds.count && i < MOST_OLDER_HOLDS; i++)
        count_for_row(r, ((const struct hold *)table_at(&r->holds, i))->row, growth);
}

static inline enum sample_state state_of_sample(const struct replay *r, unsigned flags)
{
    // A worker stays in its region until it is needed again.
    if (r->top->activity == ACTIVITY_IDLE ||
        (ends_with_region(r) && flags & SAMPLE_BETWEEN_REGIONS))
        return STATE_IDLE;
    if (r->top->activity == ACTIVITY_WAIT)
        return STATE_WAIT;
    return r->top->activity != ACTIVITY_USEFUL || flags & SAMPLE_IN_RUNTIME ? STATE_RUNTIME
                                                                            : STATE_WORK;
}

static inline void book_sample(struct replay *r, unsigned flags, uint64_t location, uint64_t ns)
{
    if (r->top->activity == ACTIVITY_TOOL)
        return;
    uint32_t request = row_of_request(r);
    enum sample_state state = request ? STATE_LOCK : state_of_sample(r, flags);
    uint32_t row = request ? request : state == STATE_IDLE ? 0 : r->top->row;
    struct sampled *sampled = entry_for(r, &r->samples, sample_key(row, state, location));
    *(flags & SAMPLE_IS_CHARGE ? &sampled->charged_ns : &sampled->ns) += ns;
}

// Keeps this thread's stretches in step with those of a thread that has the barriers.
static inline void skip_barriers(struct replay *r, uint64_t time, uint32_t barriers)
{
    advance(r, time);
    end_open_worksharing(r);
    if (r->is.team && r->is.task == r->is.team)
        end_stretch(r, current_team(r)->row, ASK_BARRIERS_SKIPPED, barriers);
}
