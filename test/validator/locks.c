#include "locks.h"

typedef struct {
    uint64_t key;
    uint32_t order;
    bool held;
} Lock;

void locks_start(Trace *trace)
{
    trace->locks = g_hash_table_new(g_int64_hash, g_int64_equal);
}

static Lock *lock_of(Trace *trace, const Thread *thread, uint32_t id)
{
    uint64_t key = (uint64_t)thread->location->process << 32 | id;
    Lock *lock = g_hash_table_lookup(trace->locks, &key);
    if (!lock) {
        lock = g_new0(Lock, 1);
        lock->key = key;
        g_hash_table_insert(trace->locks, &lock->key, lock);
    }
    return lock;
}

bool lock_acquire(Trace *trace, Thread *thread, uint32_t id, uint32_t order)
{
    Lock *lock = lock_of(trace, thread, id);
    if (order != lock->order + 1)
        return POSTPONE(thread, "lock-order", "acquisition %u of lock %u, where %u is due", order,
                        id, lock->order + 1);
    if (lock->held)
        return POSTPONE(thread, "lock-overlap", "acquisition %u of lock %u is not yet released",
                        lock->order, id);
    lock->order = order;
    lock->held = true;
    trace->lock_acquisitions++;
    return true;
}

bool lock_release(Trace *trace, Thread *thread, uint32_t id, uint32_t order)
{
    Lock *lock = lock_of(trace, thread, id);
    if (!lock->held || order != lock->order)
        return POSTPONE(thread, "lock-release", "lock %u is not held by acquisition %u", id, order);
    lock->held = false;
    return true;
}
