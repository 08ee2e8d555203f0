#include "join/locks.h"

#include "join/heap.h"
#include "join/pool.h"
#include "join/totals.h"

enum {
    OVERTAKEN_PER_THREAD = 2,
};

struct user {
    const struct question *next, *end;
    struct spool *replies;
    uint64_t acquisition; // the reply to its latest
};

struct locks {
    struct join *join;
    unsigned topic;
    struct user *threads;
    struct heap heap;
    struct table by_address;
    struct pool waiters;
    GArray *overtaken;
    uint32_t lock_ids;
    struct table blame;
    uint64_t hand_over;
    char apart[64]; // other CPUs have the other topics
};

struct acquisition {
    struct user *thread; // NULL while the lock is free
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

struct locks *locks_new(struct join *join, unsigned topic)
{
    struct locks *locks = g_new(struct locks, 1);
    *locks = (struct locks){.join = join,
                            .topic = topic,
                            .threads = g_new0(struct user, join->thread_count),
                            .heap.heads = g_new(struct head, join->thread_count),
                            .overtaken = g_array_new(false, false, sizeof(struct overtaken))};
    tables_start(&locks->by_address, sizeof(struct lock));
    tables_start(&locks->blame, sizeof(struct keyed_ticks));
    for (size_t i = 0; i < join->thread_count; i++)
        locks->threads[i].replies = &join->threads[i].replies[locks->topic];
    return locks;
}

static struct reply reply_for(const struct acquisition *acquisition, uint64_t until)
{
    return (struct reply){acquisition_value(acquisition->id, acquisition->order, false), until, 0};
}

// Its release is missing or impossible, so the timeline shows one right after the acquisition.
static void give_up(struct locks *locks, guint index)
{
    const struct acquisition *acquisition =
        &g_array_index(locks->overtaken, struct overtaken, index).acquisition;
    struct reply reply = {.value = acquisition_value(acquisition->id, acquisition->order, true)};
    reply_amend(acquisition->thread->replies, acquisition->place, ASK_ACQUIRE, reply);
    g_array_remove_index(locks->overtaken, index);
}

static guint find_overtaken(const struct locks *locks, const struct user *thread, uint64_t address)
{
    guint index = 0;
    for (; index < locks->overtaken->len; index++) {
        const struct overtaken *entry = &g_array_index(locks->overtaken, struct overtaken, index);
        if (entry->address == address && entry->acquisition.thread == thread)
            break;
    }
    return index;
}

static inline void charge_waiters(struct locks *locks, struct lock *lock, uint64_t time)
{
    uint64_t elapsed = time > lock->charged_until ? time - lock->charged_until : 0;
    for (const struct waiters *waiters = lock->waiters; waiters; waiters = waiters->next)
        if (lock->latest.thread)
            ticks_add(&locks->blame, key_pair(lock->holder, waiters->key),
                      elapsed * waiters->count);
        else
            locks->hand_over += elapsed * waiters->count;
    lock->charged_until = time;
}

static struct waiters **find_waiters(struct lock *lock, uint32_t key)
{
    struct waiters **link = &lock->waiters;
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

static void take_request(struct locks *locks, const struct question *request)
{
    struct lock *lock = tables_entry(&locks->by_address, request->subject);
    charge_waiters(locks, lock, request->time);
    struct waiters **link = find_waiters(lock, request->extra);
    if (!*link) {
        *link = pool_take(&locks->waiters, sizeof **link);
        **link = (struct waiters){.key = request->extra};
    }
    (*link)->count++;
}

static void end_wait(struct locks *locks, struct lock *lock, const struct question *acquire)
{
    charge_waiters(locks, lock, acquire->time);
    uint64_t wait = acquire->time - acquire->detail;
    if (wait >= LONG_LOCK_WAIT) {
        struct waiters **link = find_waiters(lock, acquire->extra), *waiters = *link;
        if (waiters && --waiters->count == 0) {
            *link = waiters->next;
            pool_return(&locks->waiters, waiters);
        }
        return;
    }
    uint64_t from = MAX(acquire->detail, lock->acquired_at);
    uint64_t to = lock->latest.thread ? acquire->time : lock->released_at;
    uint64_t overlap = to > from ? to - from : 0;
    if (overlap)
        ticks_add(&locks->blame, key_pair(lock->holder, acquire->extra), overlap);
    locks->hand_over += wait - overlap;
}

static void take_acquire(struct locks *locks, struct user *thread, const struct question *acquire)
{
    struct lock *lock = tables_entry(&locks->by_address, acquire->subject);
    end_wait(locks, lock, acquire);
    lock->holder = acquire->extra;
    lock->acquired_at = acquire->time;

    struct acquisition *latest = &lock->latest;
    if (latest->thread) {
        struct overtaken entry = {lock->address, acquire->time, *latest};
        g_array_append_val(locks->overtaken, entry);
        if (locks->overtaken->len > OVERTAKEN_PER_THREAD * locks->join->thread_count)
            give_up(locks, 0);
    }
    guint own = find_overtaken(locks, thread, lock->address);
    if (own < locks->overtaken->len)
        give_up(locks, own);

    if (!latest->id || latest->order == UINT32_MAX)
        *latest = (struct acquisition){.id = locks->lock_ids++ * LOCK_TOPICS + locks->topic};
    latest->thread = thread;
    latest->order++;
    thread->acquisition = reply_for(latest, 0).value;
    latest->place = reply_add(thread->replies, ASK_ACQUIRE, reply_for(latest, 0));
}

static struct reply find_release(struct locks *locks, const struct user *thread,
                                 const struct question *release)
{
    guint own = find_overtaken(locks, thread, release->subject);
    if (own < locks->overtaken->len) {
        struct overtaken entry = g_array_index(locks->overtaken, struct overtaken, own);
        if (entry.time < release->detail) {
            give_up(locks, own);
            return (struct reply){0};
        }
        g_array_remove_index(locks->overtaken, own);
        return reply_for(&entry.acquisition, entry.time);
    }
    // An untied task can take a lock on one thread and release it on another.
    struct lock *lock = tables_find(&locks->by_address, release->subject);
    if (!lock || !lock->latest.thread)
        return (struct reply){0};
    charge_waiters(locks, lock, release->time);
    lock->released_at = release->time;
    lock->latest.thread = NULL;
    return reply_for(&lock->latest, release->time);
}

static void take_release(struct locks *locks, struct user *thread, const struct question *release)
{
    struct reply reply = find_release(locks, thread, release);
    bool is_expected = reply.value == thread->acquisition && reply.until == release->time;
    reply_add(thread->replies, ASK_RELEASE, (struct reply){.value = is_expected});
    if (!is_expected)
        reply_add(thread->replies, ODD_RELEASE, reply);
}

static void take_destroy(struct locks *locks, const struct question *destroy)
{
    const struct lock *lock = tables_find(&locks->by_address, destroy->subject);
    // A release that is stamped late still needs its lock.
    if (lock && !lock->latest.thread && !lock->waiters)
        table_remove(&locks->by_address, table_find(&locks->by_address, destroy->subject));
}

void locks_open_window(struct locks *locks, const struct feeds *feeds)
{
    locks->heap.count = 0;
    for (size_t i = 0; i < feeds->live_count; i++) {
        const struct feed *feed = &feeds->of_thread[feeds->live[i]];
        if (feed->window[locks->topic].from == feed->window[locks->topic].to)
            continue;
        struct user *thread = &locks->threads[feeds->live[i]];
        thread->next = window_first(feed, locks->topic);
        thread->end = window_end(feed, locks->topic);
        locks->heap.heads[locks->heap.count++] = head_of(thread, thread->next);
    }
}

void locks_sweep(struct locks *locks)
{
    struct heap heap = locks->heap;
    heap_order(heap);
    while (heap.count > 0) {
        struct user *thread = heap.heads->thread;
        const struct question *question = thread->next++;
        __builtin_prefetch(question + 16); // they were written on another CPU
        if (question->type == ASK_ACQUIRE)
            take_acquire(locks, thread, question);
        else if (question->type == ASK_RELEASE)
            take_release(locks, thread, question);
        else if (question->type == ASK_REQUEST)
            take_request(locks, question);
        else
            take_destroy(locks, question);
        heap_advance(&heap, thread->next, thread->end);
    }
}

void locks_finish(struct locks *locks, uint64_t end)
{
    while (locks->overtaken->len)
        give_up(locks, locks->overtaken->len - 1);
    for (uint32_t i = 0; i < locks->by_address.count; i++)
        charge_waiters(locks, table_at(&locks->by_address, i), end);
    locks->join->hand_over += locks->hand_over;
    ticks_add_all(&locks->join->lock_blame, &locks->blame);
    table_free(&locks->blame);
    g_array_unref(locks->overtaken);
    pool_free(&locks->waiters);
    table_free(&locks->by_address);
    g_free(locks->heap.heads);
    g_free(locks->threads);
    g_free(locks);
}
