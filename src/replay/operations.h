// Replay of what has an amount besides its time: offload, and the regions that a program names.
#pragma once

#include "replay/constructs.h"

static inline enum family family_of_operation(unsigned type)
{
    return type == OPERATION_USER ? FAMILY_USER : FAMILY_OFFLOAD;
}

// Time spent offloading is not the serial code that a finding advises to run in parallel. A frame
// of an offload operation keeps in `until` the useful time up to which that is settled.
static inline void excuse_from_serial_code(struct replay *r, uint64_t settled)
{
    uint64_t from = settled > r->is.useful_at_join ? settled : r->is.useful_at_join;
    if (r->is.team == 0)
        r->is.useful_at_join += r->is.spent[ACTIVITY_USEFUL] - from;
}

static inline void begin_operation(struct replay *r, uint64_t time, unsigned type, unsigned site,
                                   uint64_t amount)
{
    _Static_assert(KIND_HASHING - KIND_USER == OPERATION_HASHING, "in the same order");
    advance(r, time);
    if (r->top->family == FAMILY_OFFLOAD)
        excuse_from_serial_code(r, r->top->until);
    struct frame *frame = enter(r, (enum kind)(KIND_USER + type), family_of_operation(type), site,
                                type == OPERATION_HASHING ? ACTIVITY_TOOL : ACTIVITY_USEFUL);
    frame->since = r->is.now;
    frame->until = r->is.spent[ACTIVITY_USEFUL];
    frame->id = amount;
    if (ASKS) // regions that a program never ends pile up
        frame->outer_task = frame[-1].family == FAMILY_USER ? frame[-1].outer_task : depth(r) - 1;
    replay_row(r, frame->row)->amount += amount;
}

static inline void draw_device_work(struct replay *r, uint64_t begin, uint64_t end, uint32_t row,
                                    uint64_t amount)
{
    if (!HOOKED(r, timeline) && !HOOKED(r, sampler))
        return;
    struct device_work work = {begin, end, replay_row(r, row)->key, amount, row, 0};
    if (HOOKED(r, sampler))
        r->hooks.sampler->device_work(r->hooks.sampler, &work);
    if (HOOKED(r, timeline) && kind_is_kernel(row_kind(work.key)))
        work.construct_row = row_for(r, KIND_TARGET, row_site(work.key));
    DRAW(r, device_work, &work);
}

// The library reports a device's busy time when the construct or routine ends. A construct's frame
// keeps it in `id` meanwhile, and if no end comes, it is the largest amount of a busy row.
static inline void follow_busy_time(struct replay *r, struct frame *frame)
{
    uint64_t busy = kind_is_target(frame->kind) ? frame->id : 0;
    if (frame->kind >= KIND_TRANSFER_TO && frame->kind <= KIND_KERNEL) {
        if (kind_is_target(frame[-1].kind))
            frame[-1].id += r->is.now - frame->since;
        else if (frame->flags & FRAME_UNFINISHED)
            busy = r->is.now - frame->since;
    }
    if (RARELY(busy)) {
        uint32_t index = tally(r, KIND_BUSY, frame_site(r, frame));
        struct row *row = replay_row(r, index);
        row->largest_amount = busy > row->largest_amount ? busy : row->largest_amount;
    }
}

static inline void leave_offload(struct replay *r)
{
    const struct frame *frame = r->top;
    if (frame->kind >= KIND_TRANSFER_TO && frame->kind <= KIND_KERNEL)
        draw_device_work(r, frame->since, r->is.now, frame->row, frame->id);
    follow_busy_time(r, r->top);
    excuse_from_serial_code(r, frame->until);
    leave(r);
    if (r->top->family == FAMILY_OFFLOAD)
        r->top->until = r->is.spent[ACTIVITY_USEFUL];
}

static inline void end_operation(struct replay *r, uint64_t time, unsigned type)
{
    if (uncover(r, time, family_of_operation(type))) {
        advance(r, time);
        if (kind_is_target(r->top->kind))
            r->top->id = 0;
        close_top(r);
    }
}

// For what comes with its duration, and is no part of the thread's own time.
static inline uint32_t book(struct replay *r, enum kind kind, const word *at)
{
    uint32_t index = tally(r, kind, record_site(at));
    struct row *row = replay_row(r, index);
    uint64_t amount = record_wide(at) >> 16, ticks = record_wide(at + 2);
    row->amount += amount;
    row->largest_amount = amount > row->largest_amount ? amount : row->largest_amount;
    row->time += ticks;
    sample(row, ticks);
    return index;
}

static inline void book_tally(struct replay *r, unsigned type, const word *at)
{
    _Static_assert(KIND_DROPPED - KIND_SENT_AGAIN == TALLY_DROPPED, "in the same order");
    if (RARELY(type > TALLY_DROPPED))
        r->is.repairs[REPAIR_UNKNOWN_VALUE]++;
    else
        book(r, (enum kind)(KIND_SENT_AGAIN + type), at);
}

static inline void book_device_event(struct replay *r, unsigned type, const word *at)
{
    _Static_assert(KIND_DEVICE_MEMSET - KIND_DEVICE_INITIALIZE == DEVICE_MEMSET,
                   "in the same order");
    if (RARELY(type > DEVICE_MEMSET)) {
        r->is.repairs[REPAIR_UNKNOWN_VALUE]++;
        return;
    }
    uint32_t row = book(r, (enum kind)(KIND_DEVICE_INITIALIZE + type), at);
    if (type >= DEVICE_COPY_TO)
        draw_device_work(r, r->device_began, r->device_began + record_wide(at + 2), row,
                         record_wide(at) >> 16);
}
