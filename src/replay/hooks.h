// What a replay asks and tells while it runs. The fold inside the measured program has none of it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A thread's part in the time between two barriers of a team.
struct stretch {
    uint64_t idle;    // in barriers, task waits and the runtime
    uint64_t stalled; // the same, plus lock waits and the tool's time
};

// What only makes sense beside other threads' records. A first replay of all threads only asks;
// the join works out the replies; a second replay asks the same in the same order and gets them.
// Of questions at the same time, the join takes the lowest type first.
enum question_type {
    ASK_FORK,
    ASK_TEAM_BEGIN, // which team, and when was its region forked and ended?
    ASK_TASK_CREATE,
    ASK_TASK_SUSPEND, // is this untied task ever resumed?
    ASK_TASK_START,
    ASK_TASK_RESUME,
    ASK_TASK_END,
    ASK_RELEASE, // which acquisition ends, and when at the latest?
    ASK_ACQUIRE, // which lock, and its how-manieth acquisition?
    ASK_DESTROY,
    ASK_BARRIER_END,
    ASK_TEAM_END,
};

struct question {
    uint64_t time;
    union {
        struct {
            uint64_t subject;  // region, lock or task
            uint64_t earliest; // a release is stamped after it happened
        };
        struct stretch stretch; // the one that ends
    };
    uint16_t index, team_size;
    uint8_t type;
    bool in_barrier; // a worker that ends has reached the closing barrier
};

// All zero while nothing is known.
struct reply {
    union {
        uint64_t team; // from 1
        uint64_t resumed;
        struct {
            uint32_t lock : 31; // from 1
            uint32_t never_released : 1;
            uint32_t order;
        };
    };
    uint64_t until;
    uint64_t since;
};

// How much of a reply a question gets.
static inline unsigned reply_size(enum question_type type)
{
    return type == ASK_TEAM_BEGIN                            ? 24
           : type == ASK_RELEASE                             ? 16
           : type == ASK_ACQUIRE || type == ASK_TASK_SUSPEND ? 8
                                                             : 0;
}

// One thread's events, in order of time and properly nested. Times are ticks, `row` is an index
// into the replay's rows, and team 0 stands for the thread alone, outside any region.
struct timeline {
    void (*enter)(void *self, uint64_t time, uint32_t row);
    void (*leave)(void *self, uint64_t time, uint32_t row, bool unfinished);
    void (*fork)(void *self, uint64_t time, uint32_t requested);
    void (*join)(void *self, uint64_t time);
    void (*team_begin)(void *self, uint64_t time, uint32_t team);
    void (*team_end)(void *self, uint64_t time, uint32_t team);
    void (*task_create)(void *self, uint64_t time, uint32_t team, uint64_t task);
    void (*task_switch)(void *self, uint64_t time, uint32_t team, uint64_t task);
    void (*task_complete)(void *self, uint64_t time, uint32_t team, uint64_t task);
    void (*acquire)(void *self, uint64_t time, uint32_t lock, uint32_t order);
    void (*release)(void *self, uint64_t time, uint32_t lock, uint32_t order);
};

// Either may be NULL.
struct hooks {
    void (*ask)(void *self, const struct question *question, struct reply *reply);
    void *asked;
    const struct timeline *timeline;
    void *drawn;
    bool hide_tasks; // draw them as plain regions
};
