// Replay of what begins and ends within one task: worksharing, barriers and other waits.
#pragma once

#include "replay/regions.h"
#include "replay/tasks.h"

static uint32_t find_family(const struct replay *r, enum family family)
{
    uint32_t index = depth(r);
    while (index > r->is.task && r->frames[index].family != family)
        index--;
    return index > r->is.task ? index : 0;
}

static bool uncover_slowly(struct replay *r, uint64_t time, enum family family)
{
    uint32_t index = find_family(r, family);
    if (!index) {
        r->is.repairs[REPAIR_MISSING_BEGIN]++;
        return false;
    }
    if (index < depth(r))
        advance(r, time);
    unwind_to(r, index);
    return true;
}

// Makes the frame that an end record is meant for the top one. False if there is none.
HOT bool uncover(struct replay *r, uint64_t time, enum family family)
{
    return r->top->family == family || uncover_slowly(r, time, family);
}

HOT void end_plainly(struct replay *r, uint64_t time, enum family family)
{
    if (uncover(r, time, family)) {
        advance(r, time);
        leave(r);
    }
}

// A part is a worksharing or masked construct, or a reduction. Its work leaves out the tasks that
// ran inside it.
HOT uint64_t part_clock(const struct replay *r)
{
    return r->is.spent[ACTIVITY_USEFUL] - r->task_work;
}

HOT void start_part(struct replay *r, uint64_t iterations)
{
    if (ASKS) {
        r->top->since = part_clock(r);
        r->top->id = iterations;
        r->top->chunk.bounds = 0;
    }
}

HOT void end_chunk(struct replay *r)
{
    const struct frame *loop = r->top;
    if (RARELY(loop->chunk.bounds))
        ask(r, ASK_CHUNK, loop->chunk.bounds, r->is.spent[ACTIVITY_USEFUL] - loop->chunk.began,
            frame_key(r, loop));
}

HOT bool is_outermost_part(const struct replay *r)
{
    uint32_t index = depth(r) - 1;
    // Larger teams combine their results inside a barrier.
    while (
        RARELY(r->frames[index].family == FAMILY_USER || r->frames[index].family == FAMILY_BARRIER))
        index = r->frames[index].family == FAMILY_USER ? r->frames[index].outer_task : index - 1;
    return index == r->is.team;
}

HOT void leave_part(struct replay *r)
{
    if (ASKS) {
        end_chunk(r);
        uint64_t work = part_clock(r) - r->top->since;
        if ((int64_t)work >= LONG_PART && is_outermost_part(r) && r->top->kind != KIND_TASKLOOP) {
            ask(r, ASK_PART, work, r->top->id, frame_key(r, r->top));
            if (RARELY(r->top->kind == KIND_REDUCTION) && r->top[-1].family == FAMILY_BARRIER &&
                current_team(r)->index == 0) {
                r->combine.work = work;
                r->combine.key = frame_key(r, r->top);
            }
        }
    }
    leave(r);
}

HOT void end_part(struct replay *r, uint64_t time, enum family family)
{
    if (uncover(r, time, family)) {
        advance(r, time);
        leave_part(r);
    }
}

// The runtime gives some constructs no address; they belong to what encloses them.
HOT unsigned site_or_enclosing(const struct replay *r, unsigned site)
{
    if (site != SITE_NONE)
        return site;
    const struct frame *frame = r->top;
    while (RARELY(frame->flags & FRAME_HIDDEN) && frame > r->frames)
        frame--;
    return frame_site(r, frame);
}

HOT void begin_plainly(struct replay *r, uint64_t time, enum kind kind, enum family family,
                       unsigned site)
{
    advance(r, time);
    enter(r, kind, family, site_or_enclosing(r, site), ACTIVITY_USEFUL);
}

// A cancelled loop never reports its end, nor does a `single` compiled by GCC. Neither a barrier
// nor more worksharing can be inside one, so those end it.
HOT void end_open_worksharing(struct replay *r)
{
    if (RARELY(r->top->family == FAMILY_WORK))
        unwind_to(r, depth(r) - 1);
}

HOT void begin_work(struct replay *r, uint64_t time, unsigned type, unsigned site,
                    uint64_t iterations)
{
    static const uint8_t kind_of[1 << RECORD_ARG_BITS] = {
        [WORK_LOOP] = KIND_LOOP,
        [WORK_SECTIONS] = KIND_SECTIONS,
        [WORK_SINGLE_EXECUTOR] = KIND_SINGLE,
        [WORK_SINGLE_OTHER] = KIND_SINGLE_SKIPPED,
        [WORK_WORKSHARE] = KIND_WORKSHARE,
        [WORK_DISTRIBUTE] = KIND_DISTRIBUTE,
        [WORK_TASKLOOP] = KIND_TASKLOOP,
        [WORK_SCOPE] = KIND_SCOPE,
        [WORK_LOOP_STATIC] = KIND_LOOP_STATIC,
        [WORK_LOOP_DYNAMIC] = KIND_LOOP_DYNAMIC,
        [WORK_LOOP_GUIDED] = KIND_LOOP_GUIDED,
        [WORK_LOOP_OTHER] = KIND_LOOP_OTHER,
    };
    enum kind kind = kind_of[type];
    if (RARELY(kind == KIND_NONE)) {
        r->is.repairs[REPAIR_UNKNOWN_VALUE]++;
        kind = KIND_WORK_UNKNOWN;
    }
    advance(r, time);
    if (kind != KIND_TASKLOOP)
        end_open_worksharing(r);
    const struct frame *work =
        enter(r, kind, FAMILY_WORK, site_or_enclosing(r, site), ACTIVITY_USEFUL);
    start_part(r, iterations);
    // Every thread of a team reports the whole loop's count.
    if (current_team(r)->index == 0 || kind == KIND_TASKLOOP)
        replay_row(r, work->row)->iterations += iterations;
}

static inline void count_chunks(struct replay *r, uint64_t chunks)
{
    if (r->top->family == FAMILY_WORK)
        replay_row(r, r->top->row)->chunks += chunks;
}

static inline uint64_t chunk_bound(const struct frame *loop, uint64_t iteration)
{
    return (uint64_t)((double)iteration / (double)loop->id * (1U << CHUNK_BOUND_BITS));
}

static inline void begin_chunk(struct replay *r, uint64_t time, uint64_t first, uint64_t iterations)
{
    struct frame *loop = r->top;
    advance(r, time);
    count_chunks(r, 1);
    if (!ASKS || !kind_is_loop(loop->kind))
        return;
    end_chunk(r);
    bool fits = first < loop->id && iterations <= loop->id - first;
    loop->chunk.bounds =
        fits ? chunk_bound(loop, first) << 32 | chunk_bound(loop, first + iterations) : 0;
    loop->chunk.began = r->is.spent[ACTIVITY_USEFUL];
}

static inline void note_dependence(struct replay *r, unsigned type, uint64_t address)
{
    if (type == DEPENDENCE_SINK || type == DEPENDENCE_SOURCE)
        tally(r, type == DEPENDENCE_SINK ? KIND_DOACROSS_SINK : KIND_DOACROSS_SOURCE,
              frame_site(r, r->top));
    else
        ask(r, ASK_DEPENDENCE, address, 0, type);
}

static inline void note_cancel(struct replay *r, uint64_t time, unsigned site, unsigned flags)
{
    unsigned construct =
        flags & (CANCEL_PARALLEL | CANCEL_SECTIONS | CANCEL_LOOP | CANCEL_TASKGROUP);
    if (flags & CANCEL_ACTIVATED && construct)
        mark(r, time, (enum kind)(KIND_CANCEL_PARALLEL + __builtin_ctz(construct)),
             site_or_enclosing(r, site));
}

struct sync_shape {
    uint8_t kind, family;
};

HOT struct sync_shape shape_of(unsigned type)
{
    static const struct sync_shape shapes[1 << RECORD_ARG_BITS] = {
        [SYNC_BARRIER_OLD] = {KIND_BARRIER_WORKSHARE, FAMILY_BARRIER},
        [SYNC_BARRIER_IMPLICIT_OLD] = {KIND_BARRIER_WORKSHARE, FAMILY_BARRIER},
        [SYNC_BARRIER_EXPLICIT] = {KIND_BARRIER, FAMILY_BARRIER},
        [SYNC_BARRIER_IMPLEMENTATION] = {KIND_BARRIER_RUNTIME, FAMILY_BARRIER},
        [SYNC_BARRIER_WORKSHARE] = {KIND_BARRIER_WORKSHARE, FAMILY_BARRIER},
        [SYNC_BARRIER_PARALLEL] = {KIND_BARRIER_CLOSING, FAMILY_BARRIER},
        [SYNC_BARRIER_TEAMS] = {KIND_BARRIER_CLOSING, FAMILY_BARRIER},
        [SYNC_TASKWAIT] = {KIND_TASKWAIT, FAMILY_TASKWAIT},
        [SYNC_TASKWAIT_DEPEND] = {KIND_TASKWAIT_DEPEND, FAMILY_TASKWAIT},
        [SYNC_TASKGROUP] = {KIND_TASKGROUP, FAMILY_TASKGROUP},
        [SYNC_REDUCTION] = {KIND_REDUCTION, FAMILY_REDUCTION},
    };
    return RARELY(shapes[type].kind == KIND_NONE)
               ? (struct sync_shape){KIND_SYNC_UNKNOWN, FAMILY_TASKWAIT}
               : shapes[type];
}

HOT void begin_sync(struct replay *r, uint64_t time, unsigned type, unsigned site)
{
    struct sync_shape shape = shape_of(type);
    advance(r, time);
    if (shape.family == FAMILY_BARRIER) {
        end_open_worksharing(r);
        // Before OpenMP 5.1 a region's last barrier differs from others only by its address.
        if (RARELY(type <= SYNC_BARRIER_IMPLICIT_OLD) && r->top->family == FAMILY_MEMBER &&
            (site == SITE_NONE || site == frame_site(r, r->top)))
            shape.kind = KIND_BARRIER_CLOSING;
        if (shape.kind == KIND_BARRIER_CLOSING) {
            if (RARELY(r->top->family != FAMILY_MEMBER) && innermost_member(r))
                unwind_to(r, innermost_member(r));
            site = frame_site(r, current_team(r));
        }
    }
    r->is.repairs[REPAIR_UNKNOWN_VALUE] += shape.kind == KIND_SYNC_UNKNOWN;
    bool waits = shape.family == FAMILY_BARRIER || shape.family == FAMILY_TASKWAIT;
    enter(r, shape.kind, shape.family, site_or_enclosing(r, site),
          waits ? ACTIVITY_WAIT : ACTIVITY_USEFUL);
    if (RARELY(shape.kind == KIND_TASKGROUP || shape.kind == KIND_TASKWAIT_DEPEND))
        ask(r, ASK_AWAIT_BEGIN, 0, 0, shape.kind);
    if (RARELY(shape.kind == KIND_REDUCTION))
        start_part(r, 0);
}

HOT void leave_barrier(struct replay *r)
{
    const struct frame *barrier = r->top;
    leave(r);
    // The last stretch ends with the implicit task.
    if (barrier->kind != KIND_BARRIER_CLOSING && r->is.task == r->is.team)
        end_stretch(r, barrier->row, ASK_BARRIER_END, frame_key(r, barrier));
    // After a tree, the primary combines once more, into the original variables and without events.
    if (ASKS && RARELY(r->combine.work)) {
        if (barrier->kind != KIND_BARRIER_CLOSING)
            ask(r, ASK_PART, r->combine.work, 0, r->combine.key);
        r->combine.work = 0;
    }
}

HOT void end_sync(struct replay *r, uint64_t time, unsigned type)
{
    enum family family = shape_of(type).family;
    if (!uncover(r, time, family))
        return;
    if (ends_with_region(r)) {
        r->is.late_barrier_end = time;
        return;
    }
    advance(r, time);
    if (family == FAMILY_BARRIER) {
        leave_barrier(r);
    } else {
        ask(r, ASK_AWAIT_END, 0, 0, r->top->kind);
        leave(r);
    }
}

// A worker's closing barrier stays open for the end of its implicit task. If anything else comes
// next, the barrier did not close the region, and ended when it was reported to.
static inline void settle_late_barrier(struct replay *r)
{
    if (r->top->kind == KIND_BARRIER_CLOSING) {
        advance(r, r->is.late_barrier_end);
        leave(r);
    }
}

// A barrier or taskwait waits from its begin. A taskgroup waits only at its end.
static inline void begin_wait(struct replay *r, uint64_t time, unsigned type, unsigned site)
{
    if (r->top->family != shape_of(type).family) {
        begin_sync(r, time, type, site);
        r->top->flags |= FRAME_FROM_WAIT;
    }
    advance(r, time);
    r->top->activity = ACTIVITY_WAIT;
}

static inline void end_wait(struct replay *r, uint64_t time, unsigned type)
{
    if (uncover(r, time, shape_of(type).family) && r->top->flags & FRAME_FROM_WAIT)
        end_sync(r, time, type);
}
