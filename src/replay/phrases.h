// The quick way through the commonest sequences of records.
#pragma once

#include "replay/dispatch.h"

enum {
    ANY = 1 << RECORD_ARG_BITS,
    LONGEST_PHRASE = 3 * RECORD_MAX_WORDS,
};

// Decodes the next record if it is the one expected. With its type and argument as constants, and
// its begin just before, the compiler leaves little of the decoder's work.
HOT bool take(struct replay *r, const word **at, enum record_type type, unsigned arg)
{
    const word *record = *at;
    if (arg == ANY ? record_type(record) != type : !record_is(record, type, arg))
        return false;
    decode(r, record, type, arg == ANY ? record_arg(record) : arg,
           r->is.window + record_ticks(record));
    *at += record_words(type);
    return true;
}

HOT bool take_sync(struct replay *r, const word **at, enum sync_type type)
{
    if (!take(r, at, RECORD_SYNC_BEGIN, type))
        return false;
    take(r, at, RECORD_SYNC_END, type);
    return true;
}

HOT bool take_lock(struct replay *r, const word **at, enum mutex_type type)
{
    if (!take(r, at, RECORD_ACQUIRE, type))
        return false;
    if (take(r, at, RECORD_ACQUIRED, ANY))
        take(r, at, RECORD_RELEASED, type);
    return true;
}

// After the end of a sync region. False if the next record needs care.
HOT bool take_region_end(struct replay *r, const word **at)
{
    if (record_type(*at) != RECORD_IMPLICIT_END)
        return !r->is.late_barrier_end;
    r->is.late_barrier_end = 0;
    take(r, at, RECORD_IMPLICIT_END, ANY);
    take(r, at, RECORD_JOIN, ANY);
    return true;
}

HOT bool is_of_helpers(const word *fork_or_begin)
{
    return RARELY(id_site(record_wide(fork_or_begin)) == SITE_RUNTIME);
}

// A frequent record, and those that usually follow it. False if the next record needs care.
HOT bool take_phrase(struct replay *r, const word **at)
{
    switch (record_type(*at)) {
    case RECORD_FORK:
        if (is_of_helpers(*at))
            return false;
        take(r, at, RECORD_FORK, ANY);
        take(r, at, RECORD_PRIMARY_BEGIN, ANY);
        return true;
    case RECORD_WORKER_BEGIN:
        return !is_of_helpers(*at) && take(r, at, RECORD_WORKER_BEGIN, 0);
    case RECORD_WORK_BEGIN:
        take(r, at, RECORD_WORK_BEGIN, ANY);
        take(r, at, RECORD_WORK_END, ANY);
        return true;
    case RECORD_WORK_END:
        return take(r, at, RECORD_WORK_END, ANY);
    case RECORD_SYNC_BEGIN:
        if (take_sync(r, at, SYNC_BARRIER_PARALLEL))
            return take_region_end(r, at);
        return (take_sync(r, at, SYNC_BARRIER_WORKSHARE) ||
                take_sync(r, at, SYNC_BARRIER_EXPLICIT) || take_sync(r, at, SYNC_TASKWAIT) ||
                take(r, at, RECORD_SYNC_BEGIN, ANY)) &&
               !r->is.late_barrier_end;
    case RECORD_SYNC_END:
        return (take(r, at, RECORD_SYNC_END, SYNC_TASKWAIT) || take(r, at, RECORD_SYNC_END, ANY)) &&
               !r->is.late_barrier_end;
    case RECORD_TASK_CREATE:
        return take(r, at, RECORD_TASK_CREATE, ANY);
    case RECORD_TASK_SWITCH:
        if (!take(r, at, RECORD_TASK_SWITCH, 0))
            return false;
        take(r, at, RECORD_TASK_END, TASK_COMPLETED);
        return true;
    case RECORD_TASK_END:
        return take(r, at, RECORD_TASK_END, TASK_COMPLETED);
    case RECORD_DISPATCH:
        return take(r, at, RECORD_DISPATCH, ANY);
    case RECORD_DEPENDENCE:
        return take(r, at, RECORD_DEPENDENCE, ANY);
    case RECORD_ACQUIRE:
        return take_lock(r, at, MUTEX_LOCK) || take_lock(r, at, MUTEX_CRITICAL);
    default:
        return false;
    }
}
