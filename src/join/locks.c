// Numbers locks and their acquisitions.
#include "join/sweep.h"

enum {
    LOCK_ID_MASK = INT32_MAX,
    OVERTAKEN_PER_THREAD = 2,
};

struct acquisition {
    struct swept_thread *thread; // NULL while the lock is free
    reply_place place;
    uint32_t id, order;
};

struct lock {
    uint64_t address;
    struct acquisition latest;
};

// An acquisition whose release is stamped after the next one.
struct overtaken {
    uint64_t address, time;
    struct acquisition acquisition;
};

void locks_start(struct sweep *sweep)
{
    tables_start(&sweep->locks, sizeof(struct lock));
    sweep->overtaken = g_array_new(false, false, sizeof(struct overtaken));
}

static struct reply reply_for(const struct acquisition *acquisition, uint64_t until)
{
    return (struct reply){
        .lock = acquisition->id & LOCK_ID_MASK, .order = acquisition->order, .until = until};
}

// Its release is missing or impossible, so the timeline shows one right after the acquisition.
static void give_up(struct sweep *sweep, guint index)
{
    const struct acquisition *acquisition =
        &g_array_index(sweep->overtaken, struct overtaken, index).acquisition;
    struct reply reply = reply_for(acquisition, 0);
    reply.never_released = true;
    replies_amend(acquisition->thread->replies, acquisition->place, ASK_ACQUIRE, &reply);
    g_array_remove_index(sweep->overtaken, index);
}

static guint find_overtaken(const struct sweep *sweep, const struct swept_thread *thread,
                            uint64_t address)
{
    guint index = 0;
    for (; index < sweep->overtaken->len; index++) {
        const struct overtaken *entry = &g_array_index(sweep->overtaken, struct overtaken, index);
        if (entry->address == address && entry->acquisition.thread == thread)
            break;
    }
    return index;
}

void locks_acquire(struct sweep *sweep, struct swept_thread *thread, const struct question *acquire)
{
    struct lock *lock = tables_entry(&sweep->locks, acquire->subject);
    struct acquisition *latest = &lock->latest;
    if (latest->thread) {
        struct overtaken entry = {lock->address, acquire->time, *latest};
        g_array_append_val(sweep->overtaken, entry);
        if (sweep->overtaken->len > OVERTAKEN_PER_THREAD * sweep->join->thread_count)
            give_up(sweep, 0);
    }
    guint own = find_overtaken(sweep, thread, lock->address);
    if (own < sweep->overtaken->len)
        give_up(sweep, own);

    if (!latest->id || latest->order == UINT32_MAX)
        *latest = (struct acquisition){.id = ++sweep->lock_ids};
    latest->thread = thread;
    latest->order++;
    latest->place = replies_add(thread->replies, ASK_ACQUIRE, reply_for(latest, 0));
}

static struct reply find_release(struct sweep *sweep, const struct swept_thread *thread,
                                 const struct question *release)
{
    guint own = find_overtaken(sweep, thread, release->subject);
    if (own < sweep->overtaken->len) {
        struct overtaken entry = g_array_index(sweep->overtaken, struct overtaken, own);
        if (entry.time < release->earliest) {
            give_up(sweep, own);
            return (struct reply){0};
        }
        g_array_remove_index(sweep->overtaken, own);
        return reply_for(&entry.acquisition, entry.time);
    }
    // An untied task can take a lock on one thread and release it on another.
    uint32_t index = table_find(&sweep->locks, release->subject);
    struct lock *lock = index == TABLE_ABSENT ? NULL : table_at(&sweep->locks, index);
    if (!lock || !lock->latest.thread)
        return (struct reply){0};
    lock->latest.thread = NULL;
    return reply_for(&lock->latest, release->time);
}

void locks_release(struct sweep *sweep, struct swept_thread *thread, const struct question *release)
{
    replies_add(thread->replies, ASK_RELEASE, find_release(sweep, thread, release));
}

void locks_destroy(struct sweep *sweep, const struct question *destroy)
{
    uint32_t index = table_find(&sweep->locks, destroy->subject);
    if (index == TABLE_ABSENT)
        return;
    // A release that is stamped late still needs its lock.
    if (!((struct lock *)table_at(&sweep->locks, index))->latest.thread)
        table_remove(&sweep->locks, index);
}

void locks_finish(struct sweep *sweep)
{
    while (sweep->overtaken->len)
        give_up(sweep, sweep->overtaken->len - 1);
    g_array_unref(sweep->overtaken);
    table_free(&sweep->locks);
}
