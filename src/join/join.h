// Works out what no single thread's records tell: teams, lock order, imbalance, and whether tasks
// add up. Threads are decoded in parallel, a few blocks at a time, and only their questions are
// taken in order of time.
#pragma once

#include "join/replies.h"
#include "load/recording.h"

// Teams with the same threads in the same enclosing team are one.
struct team {
    uint32_t id;     // from 1
    uint32_t parent; // or 0
    uint32_t size;
    uint32_t threads[]; // indices into the recording's threads, the primary first
};

struct joined_thread {
    struct replies replies;
    bool is_main;
    uint32_t solo_team; // that of its tasks outside any region, if it has some
};

struct join {
    struct joined_thread *threads; // as in the recording
    size_t thread_count;
    struct reply_file file; // if it has an error, the replies are useless
    GPtrArray *teams;       // by id - 1
    uint64_t imbalance;     // ticks, summed over threads
    // The records contradict each other, so that a timeline must do without these.
    bool teams_conflict, tasks_conflict;
    bool tasks_are_unfinished;
};

// Covers the records up to `end`.
struct join *join_threads(const struct recording *recording, uint64_t end);
void join_free(struct join *join);
