// Numbers locks and their acquisitions, and charges each wait to the hold that it overlaps.
#include "join/sweep.h"

enum {
    OVERTAKEN_PER_THREAD = 2,
};

struct acquisition {
    struct swept_thread *thread; // NULL while the lock is free
    spool_place place;
    uint32_t id, order;
};

// Those that wait at one line.
struct waiters {
    struct waiters *next;
    uint32_t key, count;
};

struct lock {
    uint64_t address;
    struct acquisition latest;
    uint32_t holder; // the row key of the latest acquisition
    uint64_t acquired_at, released_at;
    struct waiters *waiters;
    uint64_t charged_until;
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
    return (struct reply){acquisition_value(acquisition->id, acquisition->order, false), until, 0};
}

// Its release is missing or impossible, so the timeline shows one right after the acquisition.
static void give_up(struct sweep *sweep, guint index)
{
    const struct acquisition *acquisition =
        &g_array_index(sweep->overtaken, struct overtaken, index).acquisition;
    struct reply reply = {.value = acquisition_value(acquisition->id, acquisition->order, true)};
    reply_amend(acquisition->thread, acquisition->place, ASK_ACQUIRE, reply);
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

static inline void charge_waiters(struct sweep *sweep, struct lock *lock, uint64_t time)
{
    uint64_t elapsed = time > lock->charged_until ? time - lock->charged_until : 0;
    for (const struct waiters *waiters = lock->waiters; waiters; waiters = waiters->next)
        if (lock->latest.thread)
            ticks_add(&sweep->join->lock_blame, key_pair(lock->holder, waiters->key),
                      elapsed * waiters->count);
        else
            sweep->join->hand_over += elapsed * waiters->count;
    lock->charged_until = time;
}

static struct waiters **find_waiters(struct lock *lock, uint32_t key)
{
    struct waiters **link = &lock->waiters;
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

void locks_request(struct sweep *sweep, struct swept_thread *thread, const struct question *request)
{
    (void)thread;
    struct lock *lock = tables_entry(&sweep->locks, request->subject);
    charge_waiters(sweep, lock, request->time);
    struct waiters **link = find_waiters(lock, request->extra);
    if (!*link) {
        *link = pool_take(&sweep->waiters, sizeof **link);
        **link = (struct waiters){.key = request->extra};
    }
    (*link)->count++;
}

static void end_wait(struct sweep *sweep, struct lock *lock, const struct question *acquire)
{
    charge_waiters(sweep, lock, acquire->time);
    uint64_t wait = acquire->time - acquire->detail;
    if (wait >= LONG_LOCK_WAIT) {
        struct waiters **link = find_waiters(lock, acquire->extra), *waiters = *link;
        if (waiters && --waiters->count == 0) {
            *link = waiters->next;
            pool_return(&sweep->waiters, waiters);
        }
        return;
    }
    uint64_t from = MAX(acquire->detail, lock->acquired_at);
    uint64_t to = lock->latest.thread ? acquire->time : lock->released_at;
    uint64_t overlap = to > from ? to - from : 0;
    if (overlap)
        ticks_add(&sweep->join->lock_blame, key_pair(lock->holder, acquire->extra), overlap);
    sweep->join->hand_over += wait - overlap;
}

void locks_acquire(struct sweep *sweep, struct swept_thread *thread, const struct question *acquire)
{
    struct lock *lock = tables_entry(&sweep->locks, acquire->subject);
    end_wait(sweep, lock, acquire);
    lock->holder = acquire->extra;
    lock->acquired_at = acquire->time;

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
    thread->acquisition = reply_for(latest, 0).value;
    latest->place = reply_add(thread, ASK_ACQUIRE, reply_for(latest, 0));
}

static struct reply find_release(struct sweep *sweep, const struct swept_thread *thread,
                                 const struct question *release)
{
    guint own = find_overtaken(sweep, thread, release->subject);
    if (own < sweep->overtaken->len) {
        struct overtaken entry = g_array_index(sweep->overtaken, struct overtaken, own);
        if (entry.time < release->detail) {
            give_up(sweep, own);
            return (struct reply){0};
        }
        g_array_remove_index(sweep->overtaken, own);
        return reply_for(&entry.acquisition, entry.time);
    }
    // An untied task can take a lock on one thread and release it on another.
    struct lock *lock = tables_find(&sweep->locks, release->subject);
    if (!lock || !lock->latest.thread)
        return (struct reply){0};
    charge_waiters(sweep, lock, release->time);
    lock->released_at = release->time;
    lock->latest.thread = NULL;
    return reply_for(&lock->latest, release->time);
}

void locks_release(struct sweep *sweep, struct swept_thread *thread, const struct question *release)
{
    struct reply reply = find_release(sweep, thread, release);
    bool is_expected = reply.value == thread->acquisition && reply.until == release->time;
    reply_add(thread, ASK_RELEASE, (struct reply){.value = is_expected});
    if (!is_expected)
        reply_add(thread, ODD_RELEASE, reply);
}

void locks_destroy(struct sweep *sweep, struct swept_thread *thread, const struct question *destroy)
{
    (void)thread;
    const struct lock *lock = tables_find(&sweep->locks, destroy->subject);
    // A release that is stamped late still needs its lock.
    if (lock && !lock->latest.thread && !lock->waiters)
        table_remove(&sweep->locks, table_find(&sweep->locks, destroy->subject));
}

void locks_finish(struct sweep *sweep, uint64_t end)
{
    while (sweep->overtaken->len)
        give_up(sweep, sweep->overtaken->len - 1);
    for (uint32_t i = 0; i < sweep->locks.count; i++)
        charge_waiters(sweep, table_at(&sweep->locks, i), end);
    g_array_unref(sweep->overtaken);
    pool_free(&sweep->waiters);
    table_free(&sweep->locks);
}
