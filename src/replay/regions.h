// Replay of threads, parallel regions and leagues.
#pragma once

#include "replay/frames.h"

static inline void begin_thread(struct replay *r, uint64_t time, unsigned arg)
{
    if (r->is.thread_type != THREAD_UNANNOUNCED || r->is.joined_a_team) {
        r->is.repairs[REPAIR_MISSING_END]++;
        return;
    }
    advance(r, time);
    unsigned type = arg & ~(unsigned)THREAD_IS_MAIN;
    r->is.is_main = (arg & THREAD_IS_MAIN) != 0;
    r->is.thread_type = (uint8_t)type;
    r->is.repairs[REPAIR_UNANNOUNCED_THREAD] += type == THREAD_UNANNOUNCED;
    if (type == THREAD_INITIAL)
        r->frames->activity = ACTIVITY_USEFUL;
}

HOT void add_span(struct replay *r, struct table *sums, union span_key key, uint64_t begin)
{
    if (REPLAY_MODE != MODE_FOLD)
        return;
    struct span_sum *sum = entry_for(r, sums, key.whole);
    sum->count++;
    sum->begins += begin;
    sum->ends += r->is.now;
}

HOT union span_key span_key_of(const struct frame *member, uint16_t number)
{
    union span_key key = {0};
    key.site = (uint16_t)id_site(member->id);
    key.number = number;
    key.primary = id_thread(member->id) & (THREAD_LIMIT - 1);
    key.league = member->kind == KIND_LEAGUE_MEMBER;
    return key;
}

HOT void begin_fork(struct replay *r, uint64_t time, unsigned flags, uint64_t region,
                    uint32_t requested)
{
    advance(r, time);
    close_idle_fork(r);
    if (RARELY(flags & FORK_INTERNAL)) {
        push(r, KIND_NONE, FAMILY_FORK, 0, ACTIVITY_RUNTIME)->flags = FRAME_HIDDEN;
        return;
    }
    if (RARELY(r->top->activity == ACTIVITY_IDLE))
        r->top->activity = ACTIVITY_USEFUL;
    if (RARELY(id_site(region) == SITE_RUNTIME)) {
        r->is.is_helper = true;
        r->frames->activity = ACTIVITY_IDLE;
    }
    enum kind kind = flags & FORK_LEAGUE       ? KIND_LEAGUE
                     : flags & FORK_BY_PROGRAM ? KIND_FORK_BY_PROGRAM
                                               : KIND_FORK;
    struct frame *fork =
        push(r, kind, FAMILY_FORK, tally(r, kind, id_site(region)), ACTIVITY_RUNTIME);
    r->idle_fork = depth(r);
    fork->id = region;
    fork->since = r->is.now;
    fork->outer_stretch = restart_stretch(r);
    if (r->is.team == 0) {
        replay_row(r, fork->row)->serial_before +=
            r->is.spent[ACTIVITY_USEFUL] - r->is.useful_at_join;
        r->is.last_fork = fork->row;
        if (RARELY(!r->is.first_fork))
            r->is.first_fork = fork->row;
    }
    ask(r, ASK_FORK, region, 0,
        row_key(kind == KIND_LEAGUE ? KIND_LEAGUE_MEMBER : KIND_MEMBER, id_site(region)));
    DRAW(r, fork, r->is.now, requested);
}

HOT struct frame *push_implicit_task(struct replay *r, enum kind kind, uint32_t row)
{
    struct frame *member = push(r, kind, FAMILY_MEMBER, row, ACTIVITY_USEFUL);
    member->outer_task = r->is.task;
    member->outer_team = r->is.team;
    r->is.task = depth(r);
    return member;
}

HOT struct reply begin_member(struct replay *r, bool league, uint64_t region, uint16_t index,
                              uint16_t team_size)
{
    enum kind kind = league ? KIND_LEAGUE_MEMBER : KIND_MEMBER;
    struct reply reply = ask(r, ASK_TEAM_BEGIN, region, 0, seat_make(index, team_size));
    struct frame *member = push_implicit_task(r, kind, tally(r, kind, id_site(region)));
    member->id = region;
    member->index = index;
    member->team_size = team_size;
    member->team = (uint32_t)reply.value;
    member->since = r->is.now;
    member->until = reply.until;
    member->shown_task = 0;
    r->is.team = depth(r);
    r->is.joined_a_team = true;
    DRAW(r, team_begin, r->is.now, member->team);
    DRAW(r, enter, r->is.now, member->row);
    return reply;
}

HOT void begin_primary(struct replay *r, uint64_t time, uint32_t team_size)
{
    advance(r, time);
    struct frame *fork = r->top;
    bool forked = fork->family == FAMILY_FORK && !(fork->flags & FRAME_STARTED);
    if (forked)
        fork->flags |= FRAME_STARTED;
    if (RARELY(!forked || fork->flags & FRAME_HIDDEN)) {
        r->is.repairs[REPAIR_MISSING_BEGIN] += !forked;
        close_idle_fork(r);
        uint64_t shown_task = current_task(r)->shown_task;
        uint64_t is_critical = current_task(r)->is_critical;
        struct frame *member = push_implicit_task(r, KIND_NONE, 0);
        if (REPLAY_MODE == MODE_DRAW)
            member->is_critical = is_critical;
        member->flags = FRAME_HIDDEN;
        member->shown_task = shown_task;
        return;
    }
    struct row *row = replay_row(r, fork->row);
    row->largest_team = team_size > row->largest_team ? team_size : row->largest_team;
    begin_member(r, fork->kind == KIND_LEAGUE, fork->id, 0, (uint16_t)team_size);
}

HOT void begin_worker(struct replay *r, uint64_t time, bool league, uint64_t region, word place)
{
    unwind_to(r, 0);
    advance(r, time);
    r->is.is_helper |= id_site(region) == SITE_RUNTIME;
    if (ASKS)
        r->is_between_regions = false;
    restart_stretch(r);
    struct reply reply = begin_member(
        r, league, region, (uint16_t)place ? (uint16_t)place : UINT16_MAX, (uint16_t)(place >> 16));
    r->top->flags = FRAME_WORKER;
    if (reply.value && reply.since < r->is.now)
        r->is.spent[ACTIVITY_RUNTIME] += r->is.now - reply.since;
}

// Whether the top frame is a worker's that lasts until its region ends, whenever that is.
HOT bool ends_with_region(const struct replay *r)
{
    const struct frame *member = r->top->kind == KIND_BARRIER_CLOSING ? r->top - 1 : r->top;
    return member->flags & FRAME_WORKER;
}

HOT void leave_member(struct replay *r, bool in_barrier)
{
    const struct frame *member = r->top;
    if (RARELY(member->flags & FRAME_HIDDEN)) {
        r->top--;
    } else {
        end_stretch(r, member->row, ASK_TEAM_END, in_barrier);
        leave(r);
        DRAW(r, team_end, r->is.now, member->team);
    }
    r->is.task = member->outer_task;
    r->is.team = member->outer_team;
}

HOT void end_worker(struct replay *r)
{
    bool in_barrier = r->top->kind == KIND_BARRIER_CLOSING;
    const struct frame *member = r->top - in_barrier;
    if (member->team) {
        advance(r, member->until);
    } else {
        union span_key key = span_key_of(member, member->index);
        key.in_barrier = in_barrier;
        add_span(r, &r->arrivals, key, member->since);
    }
    if (in_barrier)
        leave(r);
    leave_member(r, in_barrier);
    if (ASKS)
        r->is_between_regions = true;
}

HOT void end_primary(struct replay *r)
{
    const struct frame *member = r->top;
    if (!RARELY(member->flags & FRAME_HIDDEN) && member->team_size > 1)
        add_span(r, &r->forks, span_key_of(member, member->team_size), member[-1].since);
    leave_member(r, false);
    r->idle_fork = depth(r);
}

HOT uint32_t innermost_member(const struct replay *r)
{
    uint32_t index = r->is.task;
    while (RARELY(r->frames[index].family == FAMILY_TASK))
        index = r->frames[index].outer_task;
    return index;
}

HOT void end_implicit_task(struct replay *r, uint64_t time, bool initial)
{
    uint32_t index = innermost_member(r);
    if (index == 0) {
        r->is.repairs[REPAIR_MISSING_BEGIN] += !initial;
    } else if (r->frames[index].flags & FRAME_WORKER) {
        // `time` is when the worker was next needed, and says nothing about this region.
        bool in_barrier = depth(r) > index && r->frames[index + 1].kind == KIND_BARRIER_CLOSING;
        unwind_to(r, index + in_barrier);
        end_worker(r);
    } else {
        advance(r, time);
        unwind_to(r, index);
        end_primary(r);
    }
}

HOT void leave_fork(struct replay *r)
{
    if (RARELY(r->top->flags & FRAME_HIDDEN)) {
        r->top--;
        return;
    }
    // Workers may have begun already, and a team needs its primary.
    if (RARELY(!(r->top->flags & FRAME_STARTED))) {
        begin_primary(r, r->is.now, 1);
        end_primary(r);
    }
    const struct frame *fork = r->top;
    uint64_t duration = pop(r);
    sample(replay_row(r, fork->row), duration);
    continue_stretch(r, fork->outer_stretch);
    if (r->is.team == 0)
        r->is.useful_at_join = r->is.spent[ACTIVITY_USEFUL];
    DRAW(r, join, r->is.now);
}

HOT void end_fork(struct replay *r, uint64_t time)
{
    uint32_t index = depth(r);
    while (RARELY(r->frames[index].family != FAMILY_FORK) && index > 0)
        index--;
    if (RARELY(index == 0)) {
        r->is.repairs[REPAIR_MISSING_BEGIN]++;
        return;
    }
    advance(r, time);
    unwind_to(r, index);
    leave_fork(r);
}
