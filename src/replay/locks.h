// Replay of locks, and of critical, ordered and atomic regions. The regions nest and are frames;
// locks are released in any order and are kept apart.
#pragma once

#include "replay/constructs.h"

HOT bool is_try(unsigned type)
{
    return type == MUTEX_TEST_LOCK || type == MUTEX_TEST_NEST_LOCK;
}

HOT enum kind kind_of_mutex(unsigned type)
{
    return type == MUTEX_CRITICAL  ? KIND_CRITICAL
           : type == MUTEX_ORDERED ? KIND_ORDERED
           : type == MUTEX_ATOMIC  ? KIND_ATOMIC
                                   : KIND_LOCK;
}

// Fewer of these than iterations tell of waits that the runtime does not report.
static void count_turn(struct replay *r)
{
    const struct frame *loop = &r->frames[find_family(r, FAMILY_WORK)];
    if (kind_is_loop(loop->kind))
        tally(r, KIND_ORDERED_TURN, frame_site(r, loop));
}

// A failed try has no further event, so a request is nothing until it is granted.
HOT void request_lock(struct replay *r, uint64_t time, unsigned type, unsigned site, uint64_t lock)
{
    advance(r, time);
    r->is.request.at = r->is.events;
    r->is.request.lock = lock;
    r->is.request.site = site_or_enclosing(r, site);
    r->is.request.type = type;
    if (RARELY(is_try(type)))
        tally(r, KIND_LOCK_FAILED, r->is.request.site);
    if (RARELY(type == MUTEX_ORDERED))
        count_turn(r);
}

HOT bool grant_request(struct replay *r)
{
    if (RARELY(r->is.request.at + 1 != r->is.events || r->is.request.at == 0)) {
        r->is.repairs[REPAIR_MISSING_BEGIN]++;
        return false;
    }
    if (RARELY(is_try(r->is.request.type)))
        untally(r, KIND_LOCK_FAILED, r->is.request.site);
    return true;
}

// Opens the requested region, or a frame for the wait alone if it is a lock, and waits in it.
HOT struct frame *wait_for_lock(struct replay *r, uint64_t time)
{
    unsigned type = r->is.request.type;
    struct frame *frame =
        enter(r, kind_of_mutex(type), FAMILY_MUTEX, r->is.request.site, ACTIVITY_USEFUL);
    frame->id = r->is.request.lock;
    if (!is_try(type) && time >= r->is.now + LONG_LOCK_WAIT)
        ask(r, ASK_REQUEST, frame->id, 0, frame_key(r, frame));
    advance_as(r, time, is_try(type) ? ACTIVITY_USEFUL : ACTIVITY_LOCK);
    return frame;
}

HOT void begin_hold(struct replay *r, struct hold hold)
{
    // Nearly every release is that of the newest hold, so only older ones go into the table.
    if (RARELY(r->is.newest_hold.lock))
        *(struct hold *)entry_for(r, &r->holds, r->is.newest_hold.lock) = r->is.newest_hold;
    r->is.newest_hold = hold;
}

HOT void acquire_lock(struct replay *r, uint64_t time)
{
    if (!grant_request(r))
        return;
    uint64_t since = program_clock(r), requested = r->is.now;
    const struct frame *frame = wait_for_lock(r, time);
    struct reply reply =
        ask(r, ASK_ACQUIRE, frame->id, is_try(r->is.request.type) ? r->is.now : requested,
            frame_key(r, frame));
    if (REPLAY_MODE == MODE_DRAW)
        r->acquisitions[topic_of(ASK_ACQUIRE, frame->id)] = reply.value;
    DRAW(r, acquire, r->is.now, reply_lock(reply), reply_order(reply));
    if (RARELY(reply.value & 1)) // never released
        DRAW(r, release, r->is.now, reply_lock(reply), reply_order(reply));
    if (frame->kind == KIND_LOCK && ASKS) {
        r->top--;
    } else if (frame->kind == KIND_LOCK) {
        draw_leave(r, frame);
        replay_row(r, frame->row)->wait += wait_clock(r) - frame->waited;
        replay_row(r, frame->row)->time += program_clock(r) - since;
        r->top--;
        begin_hold(r, (struct hold){frame->id, since, program_clock(r), frame->row, false});
    }
}

static inline void acquire_again(struct replay *r)
{
    if (grant_request(r))
        tally(r, KIND_LOCK_NESTED, r->is.request.site);
}

HOT void book_hold(struct replay *r, const struct hold *hold)
{
    struct row *row = replay_row(r, hold->row);
    row->time += program_clock(r) - hold->acquired;
    sample(row, program_clock(r) - hold->requested);
}

// At the thread's end.
static void book_open_hold(struct replay *r, const struct hold *hold)
{
    if (hold->may_have_left)
        sample(replay_row(r, hold->row), hold->acquired - hold->requested);
    else
        book_hold(r, hold);
}

HOT void end_hold(struct replay *r, uint64_t lock)
{
    if (r->is.newest_hold.lock == lock && lock) {
        book_hold(r, &r->is.newest_hold);
        r->is.newest_hold.lock = 0;
        return;
    }
    uint32_t index = table_find(&r->holds, lock);
    if (index == TABLE_ABSENT) { // set on another thread
        r->is.repairs[REPAIR_MISSING_BEGIN]++;
        return;
    }
    book_hold(r, table_at(&r->holds, index));
    table_remove(&r->holds, index);
}

HOT void release_lock(struct replay *r, uint64_t time, unsigned type, uint64_t lock)
{
    // The release is stamped after it happened, and so can be after the next acquisition's stamp.
    struct reply reply = {.value = r->acquisitions[topic_of(ASK_RELEASE, lock)],
                          .until = time > r->is.now ? time : r->is.now};
    if (!ask_at(r, reply.until, ASK_RELEASE, lock, r->is.now, 0).value)
        reply = next_reply(r, ODD_RELEASE, lock);
    if (reply_lock(reply))
        DRAW(r, release, reply.until, reply_lock(reply), reply_order(reply));
    advance(r, time);
    if (kind_of_mutex(type) != KIND_LOCK)
        end_plainly(r, time, FAMILY_MUTEX);
    else if (!ASKS)
        end_hold(r, lock);
}
