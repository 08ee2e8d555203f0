// What a replay asks and tells while it runs. The fold inside the measured program has none of it.
#pragma once

#include "support/table.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// A thread's part in the time between two barriers of a team.
struct stretch {
    uint64_t idle;    // in barriers, task waits and the runtime
    uint64_t stalled; // the same, plus lock waits and the tool's time
};

// What only makes sense beside other threads' records. A first replay of all threads only asks;
// the join works out the replies; a second replay asks the same in the same order and gets them.
// Of questions at the same time, the join takes the lowest type first.
// DESCENDANTS and PATH_SHARE are the join's own: its sum of the tasks inside a task, as their work
// beside that task's path and on it.
enum question_type {
    //                       subject   detail          extra                 reply
    ASK_FORK,             // region                    its members' row key
    ASK_TEAM_BEGIN,       // region                    seat                  team, since, until
    ASK_TASK_CREATE,      // task                      task_flag
    ASK_DEPENDENCE,       // address                   dependence_type
    ASK_TASK_SUSPEND,     // task                                            yes: it is resumed
    ASK_TASK_START,       // task                                            on_path
    ASK_TASK_RESUME,      // task
    ASK_TASK_DETACH,      // task
    ASK_TASK_END,         // task
    ASK_TASK_FULFIL,      // task
    ASK_AWAIT_BEGIN,      //                           kind
    ASK_AWAIT_END,        //                           kind
    ASK_ELSEWHERE,        // (a worker uses a lock between two regions)
    ASK_CHUNK,            // from, to  ticks           row key
    ASK_PART,             // ticks     iterations      row key
    ASK_BARRIER_END,      // idle      stalled         row key
    ASK_BARRIERS_SKIPPED, // idle      stalled         how many
    ASK_TEAM_END,         // idle      stalled         is in the barrier
    ASK_THREAD_END,       //
    ASK_DESCENDANTS,      // how many  other work
    ASK_PATH_SHARE,       // ticks                     site
    ASK_RELEASE,          // lock      earliest time                         yes: as expected
    ASK_REQUEST,          // lock                      row key
    ASK_ACQUIRE,          // lock      when requested  row key               lock, order
    ASK_DESTROY,          // lock
    // Only a reply, with lock, order and until. It follows that to ASK_RELEASE, unless the release
    // is as expected: that of the thread's latest acquisition on the topic, at the time of its
    // stamp.
    ODD_RELEASE,
};

// Questions on one topic have nothing to do with those on another.
enum {
    TOPIC_TEAMS, // and their tasks
    TOPIC_FIRST_LOCKS,
    LOCK_TOPIC_BITS = 3,
    LOCK_TOPICS = 1 << LOCK_TOPIC_BITS,
    TOPIC_COUNT = TOPIC_FIRST_LOCKS + LOCK_TOPICS,
};

static inline unsigned topic_of(enum question_type type, uint64_t subject)
{
    return type < ASK_RELEASE ? TOPIC_TEAMS
                              : TOPIC_FIRST_LOCKS + (table_hash(subject) >> (32 - LOCK_TOPIC_BITS));
}

// Whether a task is on the critical path.
enum on_path {
    ON_PATH_NO,
    ON_PATH_YES,
    ON_PATH_AS_PARENT, // which is the task beneath it
};

struct question {
    uint64_t time;   // never before that of the thread's previous one
    uint64_t useful; // the thread's, so far
    uint64_t subject;
    uint64_t detail; // where a team or task gets a reply, the join puts its place here
    uint32_t extra;
    uint16_t type;
    uint16_t ends_outside; // the join's own: no region is open afterwards
};

// The `extra` of ASK_TEAM_BEGIN.
static inline uint32_t seat_make(uint16_t index, uint16_t team_size)
{
    return (uint32_t)team_size << 16 | index;
}

static inline uint16_t seat_index(uint32_t seat)
{
    return (uint16_t)seat;
}

static inline uint16_t seat_team_size(uint32_t seat)
{
    return (uint16_t)(seat >> 16);
}

enum {
    // In ticks. A shorter wait gets no ASK_REQUEST: it can overlap only the newest hold.
    LONG_LOCK_WAIT = 128,
    // A shorter worksharing or masked construct gets no ASK_PART, and counts towards its region.
    LONG_PART = 1024,
    // A chunk's bounds are fractions of its loop, with this many bits after the point.
    CHUNK_BOUND_BITS = 31,
};

// All zero while nothing is known. Plain words, so that a reply stays in registers.
struct reply {
    uint64_t value; // a team from 1, yes or no, on_path, or an acquisition_value()
    uint64_t until;
    uint64_t since;
};

// `lock` counts from 1.
static inline uint64_t acquisition_value(uint32_t lock, uint32_t order, bool is_never_released)
{
    return (uint64_t)order << 32 | lock << 1 | is_never_released;
}

static inline uint32_t reply_lock(struct reply reply)
{
    return (uint32_t)reply.value >> 1;
}

static inline uint32_t reply_order(struct reply reply)
{
    return (uint32_t)(reply.value >> 32);
}

// How much of a reply a question gets.
static inline unsigned reply_size(enum question_type type)
{
    return type == ASK_TEAM_BEGIN                               ? 24
           : type == ODD_RELEASE                                ? 16
           : type == ASK_RELEASE                                ? 1
           : type == ASK_ACQUIRE                                ? 8
           : type == ASK_TASK_SUSPEND || type == ASK_TASK_START ? 1
                                                                : 0;
}

static inline __attribute__((always_inline)) void reply_encode(char *at, enum question_type type,
                                                               struct reply reply)
{
    if (reply_size(type) == 1)
        *at = (char)reply.value;
    else
        memcpy(at, &reply.value, 8);
    if (reply_size(type) > 8)
        memcpy(at + 8, &reply.until, 8);
    if (reply_size(type) > 16)
        memcpy(at + 16, &reply.since, 8);
}

static inline __attribute__((always_inline)) struct reply reply_decode(const char *at,
                                                                       enum question_type type)
{
    uint64_t value = (uint8_t)*at, until = 0, since = 0;
    if (reply_size(type) > 1)
        memcpy(&value, at, 8);
    if (reply_size(type) > 8)
        memcpy(&until, at + 8, 8);
    if (reply_size(type) > 16)
        memcpy(&since, at + 16, 8);
    return (struct reply){value, until, since};
}

struct question_queue {
    struct question *first, *end, *limit;
    void (*grow)(struct question_queue *self);
};

struct reply_source {
    const char *at, *end; // a reply that starts before `end` is whole
    void (*refill)(struct reply_source *self);
};

// A kernel, copy or memset, told once it has ended.
struct device_work {
    uint64_t begin, end;
    uint64_t key, bytes;
    uint32_t row;
    uint32_t construct_row; // of the target region that launched a kernel, else 0
};

// One thread's events, in order of time and properly nested. Times are ticks, `row` is an index
// into the replay's rows, and team 0 stands for the thread alone, outside any region.
struct timeline {
    void (*enter)(void *self, uint64_t time, uint32_t row);
    void (*leave)(void *self, uint64_t time, uint32_t row);
    void (*enter_critical_task)(void *self, uint64_t time, uint32_t row);
    void (*leave_unfinished)(void *self, uint64_t time, uint32_t row);
    void (*fork)(void *self, uint64_t time, uint32_t requested);
    void (*join)(void *self, uint64_t time);
    void (*team_begin)(void *self, uint64_t time, uint32_t team);
    void (*team_end)(void *self, uint64_t time, uint32_t team);
    void (*task_create)(void *self, uint64_t time, uint32_t team, uint64_t task);
    void (*task_switch)(void *self, uint64_t time, uint32_t team, uint64_t task);
    void (*task_complete)(void *self, uint64_t time, uint32_t team, uint64_t task);
    void (*acquire)(void *self, uint64_t time, uint32_t lock, uint32_t order);
    void (*release)(void *self, uint64_t time, uint32_t lock, uint32_t order);
    // A counter has grown by the time of the next event; with `is_late`, of the one after an enter.
    void (*count)(void *self, unsigned counter, uint64_t growth, bool is_late);
    void (*device_work)(void *self, const struct device_work *work); // in no order
};

struct replay;

// Looks at a thread now and then, for far less than a timeline costs.
struct sampler {
    uint64_t next; // in ticks
    // The thread is about to spend the time until `time`, which is `next` or later, on `activity`.
    void (*take)(struct sampler *self, const struct replay *replay, uint64_t time,
                 unsigned activity);
    void (*device_work)(struct sampler *self, const struct device_work *work);
};

// All NULL for a fold. The first replay has questions; the second replies, and perhaps the rest.
struct hooks {
    const struct decoder *decoder;
    struct question_queue *questions; // one for each topic, like the replies
    struct reply_source *replies[TOPIC_COUNT];
    const struct timeline *timeline;
    void *drawn;
    struct sampler *sampler;
    bool hide_tasks; // draw them as plain regions
};
