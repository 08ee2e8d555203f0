// One execution of a parallel or teams construct, while the join is in it.
#pragma once

#include "join/strands.h"

enum {
    // No thread can be more than a barrier or two ahead of another.
    OPEN_STRETCHES = 4,
    MOST_PARTS = 6,
};

// How much sooner nested regions would end if their work were even.
struct delay {
    uint64_t ticks;
    uint64_t lead; // of the culprit over the others
    uint32_t culprit;
};

// Finds the culprit with more than half of the ticks, if there is one.
static inline void delay_add(struct delay *delay, uint32_t culprit, uint64_t ticks)
{
    uint64_t lead = delay->ticks ? delay->lead : 0;
    delay->ticks += ticks;
    if (lead && culprit == delay->culprit) {
        delay->lead = lead + ticks;
    } else if (ticks > lead) {
        delay->lead = ticks - lead;
        delay->culprit = culprit;
    } else {
        delay->lead = lead - ticks;
    }
}

// A member's way through one stretch.
struct leg {
    uint64_t number; // of the stretch, from 1
    struct stretch lost;
    uint64_t work, task_work;
    struct delay nested;
    uint32_t part_count;
    struct {
        uint32_t key;
        uint32_t iterations; // of its last execution
        uint64_t work;
    } parts[MOST_PARTS];
};

struct member {
    struct swept_thread *thread;
    spool_place reply;
    uint64_t stretch; // the one that it is in
    uint64_t done_at, gone_by;
    uint16_t index;
    bool in_barrier;
    struct leg legs[OPEN_STRETCHES];
};

// What a team's members share between two barriers.
struct team_stretch {
    uint32_t arrived;
    uint32_t barrier; // a row key
    uint64_t tasks;
    uint64_t last_task_end;
    uint16_t task_site; // of the task that ended last
    struct path heaviest;
    uint32_t origin; // the slot of the member where that path starts
    uint32_t origin_index;
    uint32_t most_inner_workers; // of a region that a member forked
};

struct region {
    uint64_t id, serial;
    uint32_t key;                           // of its members' row
    uint64_t forked_at, begun_at, ended_at; // the last two on the primary
    struct swept_thread *primary;
    struct region *outer_fork;           // on the same thread
    struct region *parent;               // until the team is known
    struct region *first_waiting, *next; // for this one's team to be known; or among the spare
    struct member *members;
    uint32_t count, capacity;
    uint32_t size; // 0 until the primary has begun
    uint32_t working;
    uint32_t team;
    bool has_ended, is_waiting;
    bool is_outermost; // so its paths are part of its primary's

    uint64_t first_open; // stretch
    struct team_stretch stretches[OPEN_STRETCHES];
    uint64_t span, work, stalled, imbalance;
    struct delay delay; // unless it is outermost
};
