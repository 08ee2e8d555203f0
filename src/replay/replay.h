// The one decoder: pairs a thread's records into intervals, repairs what the runtime reported late,
// twice or never, and folds the intervals into rows. All times are ticks.
//
// A saved fold holds the structures down to struct progress, so they are part of the format.
#pragma once

#include "record/ring.h"
#include "replay/hooks.h"
#include "replay/kinds.h"
#include "support/table.h"

#include <setjmp.h>

enum activity {
    ACTIVITY_IDLE,
    ACTIVITY_USEFUL,
    ACTIVITY_RUNTIME, // forking, waking up, joining
    ACTIVITY_WAIT,    // for other threads or tasks
    ACTIVITY_LOCK,
    ACTIVITY_TOOL,
    ACTIVITY_COUNT,
};

enum repair {
    REPAIR_MISSING_END,
    REPAIR_MISSING_BEGIN,
    REPAIR_SILENT_SUSPENSION, // an untied task left the thread without an event
    REPAIR_UNKNOWN_VALUE,
    REPAIR_UNANNOUNCED_THREAD,
    REPAIR_COUNT,
};

// Everything of one kind at one site.
struct row {
    uint64_t key;
    uint64_t count, time, wait;
    uint64_t min, max;
    union {
        struct {
            uint64_t iterations, chunks;
        };
        struct {
            uint64_t amount, largest_amount;
        };
        struct {
            uint64_t host_amount;              // is `amount`
            uint64_t hosted_time, hosted_wait; // of the tasks that ran inside
        };
        struct {
            uint64_t largest_team;
            uint64_t serial_before; // outermost forks: the thread's work since its last join
        };
        struct {
            struct stretch stretches; // summed over those that ended here
            uint64_t stretch_work;
        };
    };
};

static inline uint64_t row_key(enum kind kind, unsigned site)
{
    return (uint64_t)kind << 16 | site;
}

static inline enum kind row_kind(uint64_t key)
{
    return (enum kind)(key >> 16);
}

static inline unsigned row_site(uint64_t key)
{
    return (uint16_t)key;
}

// A worker learns of a region's end only at its next one. Where no reply tells it, the worker sums
// when it began and when it was last busy, the primary sums when it forked and ended, and the
// analysis subtracts.
struct span_sum {
    uint64_t key;
    uint64_t count, begins, ends;
};

union span_key {
    uint64_t whole;
    struct {
        uint16_t site;
        uint16_t number; // the primary's team size, or the worker's index
        uint32_t primary : 24;
        uint32_t league : 1;
        uint32_t in_barrier : 1;
    };
};

enum {
    MOST_OLDER_HOLDS = 15, // that one record looks at
};

struct hold {
    uint64_t lock;
    uint64_t requested, acquired; // less the tool's time
    uint32_t row;
    uint32_t may_have_left; // with an untied task; it is then booked up to `acquired`
};

// How much a counter grew while a row's construct was open. Row 0 has the thread's whole.
struct count {
    uint64_t key;
    uint64_t total, wait;
};

static inline uint64_t count_key(uint32_t row, unsigned counter)
{
    return (uint64_t)row * COUNTER_LIMIT + counter;
}

enum sample_state {
    STATE_WORK,
    STATE_RUNTIME,
    STATE_WAIT,
    STATE_LOCK,
    STATE_IDLE,
    STATE_COUNT,
};

// The samples at one location, by the innermost construct and the thread's state.
struct sampled {
    uint64_t key;
    uint64_t ns, charged_ns;
};

static inline uint64_t sample_key(uint32_t row, enum sample_state state, uint64_t location)
{
    uint64_t context = (uint64_t)row * STATE_COUNT + state;
    return (context >> (64 - LOCATION_BITS) ? state : context) << LOCATION_BITS |
           (location >> LOCATION_BITS ? 0 : location);
}

// What an end record can close.
enum family {
    FAMILY_ROOT,
    FAMILY_FORK,
    FAMILY_MEMBER,
    FAMILY_TASK,
    FAMILY_WORK,
    FAMILY_MASKED,
    FAMILY_REDUCTION,
    FAMILY_BARRIER,
    FAMILY_TASKWAIT,
    FAMILY_TASKGROUP,
    FAMILY_MUTEX,
    FAMILY_USER,
    FAMILY_OFFLOAD,
    FAMILY_COUNT,
};

enum frame_flag {
    FRAME_HIDDEN = 1,       // a fork or member that no result shows
    FRAME_WORKER = 2,       // a member other than the primary
    FRAME_STARTED = 4,      // a fork whose primary has begun
    FRAME_FROM_WAIT = 8,    // opened by the wait callback, for want of the sync region's
    FRAME_RESUMED = 16,     // began on another occasion
    FRAME_SPLITTER = 32,    // a task that only splits a taskloop
    FRAME_PLAIN = 64,       // a task that the timeline shows as an ordinary region
    FRAME_UNFINISHED = 128, // still open when the records ended
};

// An open interval.
struct frame {
    uint64_t begin, waited; // the task's clocks at its begin
    uint64_t id;            // region, task or lock; a loop's iterations
    union {
        struct stretch outer_stretch; // forks and workers
        struct {
            uint64_t time, wait;
        } outer_hidden; // tasks
        struct {
            uint64_t bounds, began;
        } chunk; // loops
    };
    uint64_t since; // forks and members, in real time; parts, on the clock of their work
    union {
        uint64_t until;       // members; operations, on the clock of their work
        uint64_t is_critical; // tasks, kept only for the timeline
    };
    uint64_t shown_task; // tasks and members: the timeline's current task
    uint32_t row;
    uint32_t outer_task, outer_team; // frame indices; for a user region, the first other beneath
    uint32_t team;
    uint16_t index, team_size;
    uint8_t kind, family, activity, flags;
};

struct progress {
    uint64_t position;     // words decoded
    uint64_t timeline_end; // of a saved fold: the thread's events file is whole up to this time
    uint64_t cut_cause;    // an errno, or 0 for the size limit
    uint64_t events;
    uint64_t window, now;
    uint64_t begin, end; // of the thread
    uint64_t spent[ACTIVITY_COUNT];
    uint64_t repairs[REPAIR_COUNT];
    // What other tasks took while the current one was suspended.
    uint64_t hidden_time, hidden_wait;
    struct stretch stretch_start;
    uint64_t late_barrier_end;
    uint64_t whole_duration, whole_duration_at;
    uint64_t resumed_at;
    uint64_t useful_at_join, useful_at_stretch;
    uint32_t first_fork, last_fork; // rows of outermost forks
    uint32_t first_cpu, cpus;       // where the thread may run
    struct {
        uint64_t at; // all three `at` are values of `events`
        uint64_t lock;
        uint32_t site, type;
    } request;
    struct hold newest_hold;
    uint32_t task, team; // frame indices
    uint32_t task_serial;
    uint8_t thread_type, is_main, is_helper, joined_a_team;
};

enum {
    RECENT_ROWS = 256,
};

// Zeroed, it is right: row 0 has key 0.
struct recent_row {
    uint32_t key, index;
};

struct replay {
    struct progress is;
    struct frame *frames, *top, *frames_end;
    struct table rows, forks, arrivals, holds, counts, samples;
    uint32_t thread;
    uint32_t idle_fork; // the only frame that can be a fork without a running primary
    size_t slice;       // words to decode at a time
    uint64_t until;     // later records are left alone
    struct hooks hooks;
    uint64_t task_work;      // useful time in explicit tasks, kept only for questions
    bool is_between_regions; // as a worker; the same
    struct {
        uint64_t work, key;
    } combine; // a primary's latest in the open barrier; the same
    uint64_t device_began,
        acquisitions[TOPIC_COUNT]; // the latest of each, kept only for the timeline
    struct recent_row recent_rows[RECENT_ROWS];
    jmp_buf out_of_memory;
};

enum replay_status {
    REPLAY_FED,
    REPLAY_PAUSED, // at the end of a slice: feed the same again
    REPLAY_REACHED_LIMIT,
    REPLAY_DAMAGED,
    REPLAY_OUT_OF_MEMORY,
};

struct decoder {
    enum replay_status (*decode)(struct replay *replay, const word *at, const word *end);
    void (*finish)(struct replay *replay, uint64_t end, bool is_whole);
};

// Only the command has these.
extern const struct decoder asking_decoder, drawing_decoder;

// NULL if memory runs out.
struct replay *replay_new(uint32_t thread);
void replay_free(struct replay *replay);
bool replay_reserve_frames(struct replay *replay, size_t count);

// Decodes whole records that start at `position`, less those that it has had before. After any
// status but the first two, feed no more.
enum replay_status replay_feed(struct replay *replay, uint64_t position, const word *words,
                               size_t count);
enum replay_status replay_feed_block(struct replay *replay, const struct block *block);
enum replay_status replay_feed_ring(struct replay *replay, const struct ring *ring);

// Closes what is still open, at `end`. If the thread's last records are missing, the time since
// the last one that is there goes into no figure.
void replay_finish(struct replay *replay, uint64_t end, bool is_whole);

// Whether the thread has met any of OpenMP's own.
bool replay_has_constructs(const struct replay *replay);
// Whether the thread's last event was the start of a wait for a lock.
bool replay_awaits_lock(const struct replay *replay, enum kind *kind);

static inline struct row *replay_row(const struct replay *replay, uint32_t index)
{
    return (struct row *)(void *)replay->rows.entries + index;
}
