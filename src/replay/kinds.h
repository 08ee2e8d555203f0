// What a row of the fold can be about, and how it shows in the results.
#pragma once

#include "record/directive.h"

#include <stdbool.h>
#include <stddef.h>

// Saved folds hold these numbers: add new kinds at the end.
enum kind {
    KIND_NONE,
    KIND_TOOL,
    KIND_FORK,
    KIND_FORK_BY_PROGRAM,
    KIND_MEMBER,
    KIND_LEAGUE,
    KIND_LEAGUE_MEMBER,
    KIND_LOOP,
    KIND_LOOP_STATIC,
    KIND_LOOP_DYNAMIC,
    KIND_LOOP_GUIDED,
    KIND_LOOP_OTHER,
    KIND_DOACROSS_SINK,
    KIND_DOACROSS_SOURCE,
    KIND_DISTRIBUTE,
    KIND_SECTIONS,
    KIND_SINGLE,
    KIND_SINGLE_SKIPPED,
    KIND_WORKSHARE,
    KIND_SCOPE,
    KIND_WORK_UNKNOWN,
    KIND_TASKLOOP,
    KIND_MASKED,
    KIND_REDUCTION,
    KIND_BARRIER,
    KIND_BARRIER_WORKSHARE,
    KIND_BARRIER_CLOSING,
    KIND_BARRIER_RUNTIME,
    KIND_TASKWAIT,
    KIND_TASKWAIT_DEPEND,
    KIND_TASKGROUP,
    KIND_SYNC_UNKNOWN,
    KIND_TASK_CREATE,
    KIND_TASK,
    KIND_TASK_UNDEFERRED, // seven in the order of enum task_flag
    KIND_TASK_UNTIED,
    KIND_TASK_FINAL,
    KIND_TASK_MERGEABLE,
    KIND_TASK_MERGED,
    KIND_TASK_TARGET,
    KIND_TASK_DEPENDENT,
    KIND_TASK_CANCELLED,
    KIND_TASK_DETACHED,
    KIND_TASK_FULFILLED,
    KIND_TASK_YIELDS,
    KIND_CRITICAL,
    KIND_ORDERED,
    KIND_ATOMIC,
    KIND_LOCK,
    KIND_LOCK_NESTED,
    KIND_LOCK_FAILED,
    KIND_FLUSH,
    KIND_CANCEL_PARALLEL, // four in the order of enum cancel_flag
    KIND_CANCEL_SECTIONS,
    KIND_CANCEL_LOOP,
    KIND_CANCEL_TASKGROUP,
    KIND_WARNING,
    KIND_FATAL_ERROR,
    KIND_USER, // sixteen in the order of enum operation_type
    KIND_TARGET,
    KIND_ENTER_DATA,
    KIND_EXIT_DATA,
    KIND_UPDATE,
    KIND_TRANSFER_TO,
    KIND_TRANSFER_FROM,
    KIND_TRANSFER_PEER,
    KIND_MEMSET,
    KIND_KERNEL,
    KIND_LAUNCH,
    KIND_ALLOC,
    KIND_FREE,
    KIND_ASSOCIATE,
    KIND_DISASSOCIATE,
    KIND_HASHING,
    KIND_SENT_AGAIN, // fifteen in the order of enum tally_type
    KIND_CAME_BACK,
    KIND_SENT_BACK,
    KIND_ALLOCATED_AGAIN,
    KIND_ALLOCATED_IN_VAIN,
    KIND_OVERWRITTEN,
    KIND_SENT_IN_VAIN,
    KIND_SAMPLES_MISLED,
    KIND_SAMPLED,
    KIND_UNHASHED,
    KIND_DEVICE_POINTER,
    KIND_MAPPED,
    KIND_MEMORY_IN_USE,
    KIND_BUSY,
    KIND_DROPPED,
    KIND_DEVICE_INITIALIZE, // nine in the order of enum device_event
    KIND_DEVICE_FINALIZE,
    KIND_DEVICE_LOAD,
    KIND_DEVICE_UNLOAD,
    KIND_DEVICE_COPY_TO,
    KIND_DEVICE_COPY_FROM,
    KIND_DEVICE_COPY_PEER,
    KIND_DEVICE_KERNEL,
    KIND_DEVICE_MEMSET,
    KIND_TEAM_TASKS,   // folds only: its `hosted` figures are those of the region at its site
    KIND_ORDERED_TURN, // at the site of the loop
    KIND_COUNT,
};

// What a kind's rows give to the construct that they are merged into.
enum contribution {
    GIVES_COUNT = 1,
    GIVES_TIME = 2,      // time and wait
    GIVES_DURATIONS = 4, // minimum, mean and maximum
    GIVES_ITERATIONS = 8,
    GIVES_TEAM_SIZE = 16,
    GIVES_STRETCHES = 32, // see struct row
};

struct kind_info {
    const char *construct; // NULL: not the program's
    const char *detail;    // if set, the rows' count is also listed under this name
    const char *region;    // its name in a timeline; NULL if it is never entered
    enum directive directive;
    unsigned gives;
};

extern const struct kind_info kinds[KIND_COUNT];

static inline bool kind_is_copy(enum kind kind)
{
    return (kind >= KIND_TRANSFER_TO && kind <= KIND_TRANSFER_PEER) ||
           (kind >= KIND_DEVICE_COPY_TO && kind <= KIND_DEVICE_COPY_PEER);
}

static inline bool kind_is_member(enum kind kind)
{
    return kind == KIND_MEMBER || kind == KIND_LEAGUE_MEMBER;
}

static inline bool kind_is_loop(enum kind kind)
{
    return kind >= KIND_LOOP && kind <= KIND_LOOP_OTHER;
}

static inline bool kind_is_serial(enum kind kind)
{
    return kind == KIND_SINGLE || kind == KIND_MASKED;
}

static inline bool kind_is_target(enum kind kind)
{
    return kind >= KIND_TARGET && kind <= KIND_UPDATE;
}

// Has a call path, and includes the tasks that run inside it although it is no team.
static inline bool kind_is_host(enum kind kind)
{
    return kind == KIND_USER || kind_is_target(kind);
}

static inline bool kind_is_kernel(enum kind kind)
{
    return kind == KIND_KERNEL || kind == KIND_DEVICE_KERNEL;
}
