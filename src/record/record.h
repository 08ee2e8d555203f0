// The records that a thread's events become. Every number here is part of the recording's format.
//
// A record is a header word (type, a 4-bit argument, ticks since the last RECORD_TIME) followed
// by a payload whose length the type fixes.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef uint32_t word;

enum {
    RECORD_TYPE_BITS = 6,
    RECORD_ARG_BITS = 4,
    RECORD_WINDOW_TICKS = 1 << (32 - RECORD_TYPE_BITS - RECORD_ARG_BITS),
    RECORD_MAX_WORDS = 5,
    COUNTER_LIMIT = 1 << RECORD_ARG_BITS,
    LAST_COUNT_TICKS = 1, // mark a RECORD_COUNT that the end of the process caused; others have 0
};

enum record_type {
    //                         argument              payload
    RECORD_TIME = 1,         //                       ticks:64
    RECORD_TOOL,             //                       ticks that the tool took:64
    RECORD_THREAD_BEGIN,     // thread_type
    RECORD_THREAD_END,       //
    RECORD_INITIAL_BEGIN,    //
    RECORD_FORK,             // fork_flag             region:64, requested threads:32
    RECORD_JOIN,             //
    RECORD_PRIMARY_BEGIN,    //                       team size:32
    RECORD_WORKER_BEGIN,     // is a league           region:64, index:16, team size:16
    RECORD_IMPLICIT_END,     // is an initial task
    RECORD_WORK_BEGIN,       // work_type             site:16, iterations:48
    RECORD_WORK_END,         // work_type
    RECORD_MASKED_BEGIN,     //                       site:32
    RECORD_MASKED_END,       //
    RECORD_SYNC_BEGIN,       // sync_type             site:32
    RECORD_SYNC_END,         // sync_type
    RECORD_WAIT_BEGIN,       // sync_type             site:32
    RECORD_WAIT_END,         // sync_type
    RECORD_REDUCTION_BEGIN,  //                       site:32
    RECORD_REDUCTION_END,    //
    RECORD_TASK_CREATE,      //                       site:16, task_flag:16
    RECORD_TASK_SWITCH,      // switch_flag           next task:64
    RECORD_TASK_END,         // task_outcome
    RECORD_TASK_FULFIL,      // is late               task:64
    RECORD_TASK_CURRENT,     // is a guess            the task that the runtime calls current:64
    RECORD_TASK_REOPEN,      //                       site of a resumed task's open taskgroup:32
    RECORD_TASK_DURATION,    //                       ticks, on all threads, of what ends next:64
    RECORD_DEPENDENCE,       // dependence_type       address or iteration:64
    RECORD_TASK_EDGE,        //                       predecessor of the newest task:64
    RECORD_ACQUIRE,          // mutex_type            site:16, lock:48
    RECORD_ACQUIRED,         //
    RECORD_RELEASED,         // mutex_type            unused:16, lock:48
    RECORD_NEST_LOCK,        // is a further hold
    RECORD_LOCK_INIT,        // mutex_type            site:16, lock:48
    RECORD_LOCK_DESTROY,     // mutex_type            unused:16, lock:48
    RECORD_DISPATCH,         // the runtime's kind    first iteration:64, iterations:64
    RECORD_FLUSH,            //                       site:32
    RECORD_CANCEL,           //                       site:16, cancel_flag:16
    RECORD_ERROR,            // is fatal              site:32
    RECORD_CHUNKS,           //                       how many the thread took of its loop:64
    RECORD_CPUS,             //                       the first that it may use:32, how many:32
    RECORD_OPERATION_BEGIN,  // operation_type        site:16, amount:48
    RECORD_OPERATION_END,    // operation_type
    RECORD_TALLY,            // tally_type            site:16, amount:48, ticks:64
    RECORD_DEVICE,           // device_event          site:16, amount:48, ticks:64
    RECORD_DEVICE_BEGAN,     //                       when the next RECORD_DEVICE's work did:64
    RECORD_COUNT,            // which counter         its growth since the last reading:64
    RECORD_SAMPLE,           // sample_flag           location:64, nanoseconds:64
    RECORD_BARRIERS_SKIPPED, //                      how many were passed in a pause:32
};

#define RECORD_BIT(type) (UINT64_C(1) << (type))

// Header included; 0 for a type that does not exist.
static inline unsigned record_words(unsigned type)
{
    static const uint8_t words[1 << RECORD_TYPE_BITS] = {
        [RECORD_TIME] = 3,
        [RECORD_TOOL] = 3,
        [RECORD_THREAD_BEGIN] = 1,
        [RECORD_THREAD_END] = 1,
        [RECORD_INITIAL_BEGIN] = 1,
        [RECORD_FORK] = 4,
        [RECORD_JOIN] = 1,
        [RECORD_PRIMARY_BEGIN] = 2,
        [RECORD_WORKER_BEGIN] = 4,
        [RECORD_IMPLICIT_END] = 1,
        [RECORD_WORK_BEGIN] = 3,
        [RECORD_WORK_END] = 1,
        [RECORD_MASKED_BEGIN] = 2,
        [RECORD_MASKED_END] = 1,
        [RECORD_SYNC_BEGIN] = 2,
        [RECORD_SYNC_END] = 1,
        [RECORD_WAIT_BEGIN] = 2,
        [RECORD_WAIT_END] = 1,
        [RECORD_REDUCTION_BEGIN] = 2,
        [RECORD_REDUCTION_END] = 1,
        [RECORD_TASK_CREATE] = 2,
        [RECORD_TASK_SWITCH] = 3,
        [RECORD_TASK_END] = 1,
        [RECORD_TASK_FULFIL] = 3,
        [RECORD_TASK_CURRENT] = 3,
        [RECORD_TASK_REOPEN] = 2,
        [RECORD_TASK_DURATION] = 3,
        [RECORD_DEPENDENCE] = 3,
        [RECORD_TASK_EDGE] = 3,
        [RECORD_ACQUIRE] = 3,
        [RECORD_ACQUIRED] = 1,
        [RECORD_RELEASED] = 3,
        [RECORD_NEST_LOCK] = 1,
        [RECORD_LOCK_INIT] = 3,
        [RECORD_LOCK_DESTROY] = 3,
        [RECORD_DISPATCH] = 5,
        [RECORD_FLUSH] = 2,
        [RECORD_CANCEL] = 2,
        [RECORD_ERROR] = 2,
        [RECORD_CHUNKS] = 3,
        [RECORD_CPUS] = 3,
        [RECORD_OPERATION_BEGIN] = 3,
        [RECORD_OPERATION_END] = 1,
        [RECORD_TALLY] = 5,
        [RECORD_DEVICE] = 5,
        [RECORD_DEVICE_BEGAN] = 3,
        [RECORD_COUNT] = 3,
        [RECORD_SAMPLE] = 5,
        [RECORD_BARRIERS_SKIPPED] = 2,
    };
    return words[type];
}

// The others are the tool's own notes.
static inline bool record_is_event(unsigned type)
{
    return type != RECORD_TIME && type != RECORD_TOOL && type != RECORD_TASK_CURRENT &&
           type != RECORD_TASK_REOPEN && type != RECORD_TASK_DURATION && type != RECORD_CHUNKS &&
           type != RECORD_CPUS && type != RECORD_TALLY && type != RECORD_DEVICE_BEGAN &&
           type != RECORD_COUNT && type != RECORD_SAMPLE && type != RECORD_BARRIERS_SKIPPED;
}

// These five keep the values of the OpenMP specification; 0 stands for one that doesn't fit.
enum thread_type {
    THREAD_UNANNOUNCED,
    THREAD_INITIAL,
    THREAD_WORKER,
    THREAD_OTHER,
    THREAD_IS_MAIN = 8, // ours: added for the thread that the process started with
};

enum work_type {
    WORK_LOOP = 1,
    WORK_SECTIONS,
    WORK_SINGLE_EXECUTOR,
    WORK_SINGLE_OTHER,
    WORK_WORKSHARE,
    WORK_DISTRIBUTE,
    WORK_TASKLOOP,
    WORK_SCOPE,
    WORK_LOOP_STATIC = 10,
    WORK_LOOP_DYNAMIC,
    WORK_LOOP_GUIDED,
    WORK_LOOP_OTHER,
};

enum sync_type {
    SYNC_BARRIER_OLD = 1,
    SYNC_BARRIER_IMPLICIT_OLD,
    SYNC_BARRIER_EXPLICIT,
    SYNC_BARRIER_IMPLEMENTATION,
    SYNC_TASKWAIT,
    SYNC_TASKGROUP,
    SYNC_REDUCTION,
    SYNC_BARRIER_WORKSHARE,
    SYNC_BARRIER_PARALLEL,
    SYNC_BARRIER_TEAMS,
    SYNC_TASKWAIT_DEPEND = 15, // ours: the runtime reports it as a task
};

static inline bool sync_is_closing(unsigned type)
{
    return type == SYNC_BARRIER_PARALLEL || type == SYNC_BARRIER_TEAMS;
}

// Before OpenMP 5.1, a region's last barrier is of these types too.
static inline bool sync_is_inner_barrier(unsigned type)
{
    return (type >= SYNC_BARRIER_OLD && type <= SYNC_BARRIER_IMPLEMENTATION) ||
           type == SYNC_BARRIER_WORKSHARE;
}

enum mutex_type {
    MUTEX_LOCK = 1,
    MUTEX_TEST_LOCK,
    MUTEX_NEST_LOCK,
    MUTEX_TEST_NEST_LOCK,
    MUTEX_CRITICAL,
    MUTEX_ATOMIC,
    MUTEX_ORDERED,
};

enum dependence_type {
    DEPENDENCE_IN = 1,
    DEPENDENCE_OUT,
    DEPENDENCE_INOUT,
    DEPENDENCE_MUTEXINOUTSET,
    DEPENDENCE_SOURCE,
    DEPENDENCE_SINK,
    DEPENDENCE_INOUTSET,
    DEPENDENCE_ALL_MEMORY = 15, // ours
};

enum cancel_flag {
    CANCEL_PARALLEL = 0x01,
    CANCEL_SECTIONS = 0x02,
    CANCEL_LOOP = 0x04,
    CANCEL_TASKGROUP = 0x08,
    CANCEL_ACTIVATED = 0x10,
};

enum fork_flag {
    FORK_LEAGUE = 1,
    FORK_BY_PROGRAM = 2, // the program, not the runtime, invokes the primary's task
    FORK_INTERNAL = 4,   // the region that the runtime adds around each team of a league
};

enum task_flag {
    TASK_UNDEFERRED = 1,
    TASK_UNTIED = 2,
    TASK_FINAL = 4,
    TASK_MERGEABLE = 8,
    TASK_MERGED = 16,
    TASK_TARGET = 32,
    TASK_DEPENDENT = 64,
    TASK_FROM_SPLITTER = 128, // created by one of the tasks into which a taskloop splits itself
};

enum switch_flag {
    SWITCH_YIELD = 1,
    SWITCH_RESUME = 2,  // the next task has run before
    SWITCH_AWAY = 4,    // the current task is suspended, and the next one is not named
    SWITCH_IMPLIED = 8, // the runtime reported only the task's end
};

enum task_outcome {
    TASK_COMPLETED,
    TASK_CANCELLED,
    TASK_DETACHED,
};

// Amounts are bytes.
enum operation_type {
    OPERATION_USER,
    OPERATION_TARGET,
    OPERATION_ENTER_DATA,
    OPERATION_EXIT_DATA,
    OPERATION_UPDATE,
    OPERATION_TRANSFER_TO,
    OPERATION_TRANSFER_FROM,
    OPERATION_TRANSFER_PEER,
    OPERATION_MEMSET,
    OPERATION_KERNEL,
    OPERATION_LAUNCH, // of a kernel that its device reports
    OPERATION_ALLOC,
    OPERATION_FREE,
    OPERATION_ASSOCIATE,
    OPERATION_DISASSOCIATE,
    OPERATION_HASHING,
};

// What the library has worked out about a device.
enum tally_type {
    TALLY_SENT_AGAIN,
    TALLY_CAME_BACK,
    TALLY_SENT_BACK,
    TALLY_ALLOCATED_AGAIN,
    TALLY_ALLOCATED_IN_VAIN,
    TALLY_OVERWRITTEN,
    TALLY_SENT_IN_VAIN,
    TALLY_SAMPLES_MISLED, // contents had changed where no sample lay
    TALLY_SAMPLED,        // a copy that was hashed only in part
    TALLY_UNHASHED,
    TALLY_DEVICE_POINTER,
    TALLY_MAPPED,
    TALLY_MEMORY_IN_USE,
    TALLY_BUSY,
    TALLY_DROPPED, // the amount is records
};

enum device_event {
    DEVICE_INITIALIZE,
    DEVICE_FINALIZE,
    DEVICE_LOAD,
    DEVICE_UNLOAD,
    DEVICE_COPY_TO,
    DEVICE_COPY_FROM,
    DEVICE_COPY_PEER,
    DEVICE_KERNEL,
    DEVICE_MEMSET,
};

enum sample_flag {
    SAMPLE_IN_RUNTIME = 1,
    SAMPLE_BETWEEN_REGIONS = 2,
    SAMPLE_IS_CHARGE = 4, // the time is that of threads that were idle meanwhile
};

// A sample's place: its module's number + 1, and the address less the load bias. 0 if unknown.
enum {
    LOCATION_ADDRESS_BITS = 32,
    LOCATION_BITS = 44,
};

static inline uint64_t location_make(uint32_t module, uint64_t address)
{
    uint64_t location = ((uint64_t)module + 1) << LOCATION_ADDRESS_BITS | address;
    return address >> LOCATION_ADDRESS_BITS || location >> LOCATION_BITS ? 0 : location;
}

// A site is a place in the program, as a small number.
enum {
    SITE_NONE,
    SITE_RUNTIME, // the runtime's own doing, such as its team of hidden helpers
    SITE_FIRST,
    SITE_LIMIT = 1 << 16,
    SITE_NUMBERED_LIMIT = SITE_LIMIT - 3, // the library needs the rest for itself
};

// Regions and explicit tasks are named by site, creating thread and a serial number from 1 that
// wraps. Every implicit task is 0. The top bit is never set.
enum {
    ID_SERIAL_BITS = 26,
    ID_THREAD_BITS = 19,
    ID_SITE_SHIFT = ID_SERIAL_BITS + ID_THREAD_BITS,
    THREAD_LIMIT = 1 << ID_THREAD_BITS,
};
#define ID_UNTIED (UINT64_C(1) << 61)
#define ID_TARGET (UINT64_C(1) << 62)
// A task that was created in a pause is not followed across threads either.
#define ID_UNTRACKED ID_TARGET

static inline uint32_t serial_after(uint32_t serial)
{
    return serial + 1 < 1U << ID_SERIAL_BITS ? serial + 1 : 1;
}

static inline uint64_t id_make(unsigned site, uint32_t thread, uint32_t serial)
{
    return (uint64_t)site << ID_SITE_SHIFT | (uint64_t)thread << ID_SERIAL_BITS | serial;
}

static inline uint64_t id_of_task(unsigned site, uint32_t thread, uint32_t serial, unsigned flags)
{
    return id_make(site, thread, serial) | (flags & TASK_UNTIED ? ID_UNTIED : 0) |
           (flags & TASK_TARGET ? ID_TARGET : 0);
}

static inline unsigned id_site(uint64_t id)
{
    return (uint16_t)(id >> ID_SITE_SHIFT);
}

static inline uint32_t id_thread(uint64_t id)
{
    return (uint32_t)(id >> ID_SERIAL_BITS) & (THREAD_LIMIT - 1);
}

static inline uint32_t id_serial(uint64_t id)
{
    return (uint32_t)id & ((1U << ID_SERIAL_BITS) - 1);
}

static inline unsigned record_arg_from(unsigned value)
{
    return value < 1U << RECORD_ARG_BITS ? value : 0;
}

// Writes a whole record at `at`. The payload is the leading words of `first`, then `second`.
static inline void record_encode(word *at, enum record_type type, unsigned arg, uint64_t ticks,
                                 uint64_t first, uint64_t second)
{
    unsigned words = record_words(type);
    at[0] = (word)ticks << (RECORD_TYPE_BITS + RECORD_ARG_BITS) | arg << RECORD_TYPE_BITS | type;
    if (words == 2)
        at[1] = (word)first;
    if (words >= 3)
        memcpy(at + 1, &first, sizeof first);
    if (words == 4)
        at[3] = (word)second;
    if (words == 5)
        memcpy(at + 3, &second, sizeof second);
}

static inline unsigned record_type(const word *at)
{
    return *at & ((1U << RECORD_TYPE_BITS) - 1);
}

static inline unsigned record_arg(const word *at)
{
    return *at >> RECORD_TYPE_BITS & ((1U << RECORD_ARG_BITS) - 1);
}

static inline bool record_is(const word *at, enum record_type type, unsigned arg)
{
    return (*at & ((1U << (RECORD_TYPE_BITS + RECORD_ARG_BITS)) - 1)) ==
           (arg << RECORD_TYPE_BITS | type);
}

static inline uint64_t record_ticks(const word *at)
{
    return *at >> (RECORD_TYPE_BITS + RECORD_ARG_BITS);
}

static inline uint64_t record_wide(const word *at)
{
    uint64_t value;
    memcpy(&value, at + 1, sizeof value);
    return value;
}

// The site, where a payload starts with one.
static inline unsigned record_site(const word *at)
{
    return (uint16_t)at[1];
}
