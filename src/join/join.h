// Works out what no single thread's records tell: teams, lock order, who waited for whom, and the
// critical path. Threads are decoded in parallel, one window of time after another, and only their
// questions are taken in order. All times are ticks.
#pragma once

#include "join/spool.h"
#include "load/recording.h"

// Teams with the same threads in the same enclosing team are one.
struct team {
    uint32_t id;     // from 1
    uint32_t parent; // or 0
    uint32_t size;
    uint32_t threads[]; // indices into the recording's threads, the primary first
};

struct joined_thread {
    struct spool replies[TOPIC_COUNT];
    bool is_main, is_helper;
    uint32_t solo_team; // that of its tasks outside any region, if it has some
    uint64_t imbalance;
    uint64_t work, unseen_work;
    uint64_t span; // of its own code and the regions that it forked
};

// Why a team's threads were idle. Each idle tick has one cause.
enum cause {
    CAUSE_UNEVEN,     // some had more of this construct's work than others
    CAUSE_FEW,        // the same, and it had fewer iterations than threads
    CAUSE_NESTED,     // this construct was uneven in a nested team, whose primary came late
    CAUSE_PATH,       // too few tasks were ready
    CAUSE_TINY_TASKS, // the runtime could not hand out tasks fast enough
    CAUSE_RUNTIME,    // forking, joining, or the barrier itself
};

// Row keys have 24 bits.
union loss_key {
    uint64_t whole;
    struct {
        uint32_t culprit : 24;
        uint32_t cause : 8;
        uint32_t barrier;
    };
};

struct loss {
    union loss_key key;
    uint64_t ticks; // summed over threads, like `work`
    uint64_t work, executions;
    uint64_t largest_team;
    double iteration_ticks; // each execution's iterations, times the ticks that it lost
    uint64_t inner_ticks;   // that the workers of nested teams were idle as well
    // With CAUSE_RUNTIME. What a slow stretch lost beyond the limit is not in `ticks`.
    uint64_t stretches, slow_stretches, slow_ticks;
};

// Also what the two below are kept in.
struct keyed_ticks {
    uint64_t key, ticks;
};

// The two row keys of a lock's holder and a waiter; or a thread's index and a row on its path.
static inline uint64_t key_pair(uint32_t first, uint32_t second)
{
    return (uint64_t)first << 32 | second;
}

struct region_totals {
    uint64_t key; // of its members' row
    uint64_t work, stalled, imbalance;
};

enum {
    COST_BINS = 256,
};

// What a loop's iterations cost, from first to last, summed over its executions.
struct loop_costs {
    uint64_t key;
    double ticks[COST_BINS];
};

struct join {
    struct joined_thread *threads; // as in the recording
    size_t thread_count;
    struct spool_files files; // if they have an error, the results are useless
    GPtrArray *teams;         // by id - 1
    // The records contradict each other, so that a timeline must do without these.
    bool teams_conflict, tasks_conflict;
    bool tasks_are_unfinished;
    uint64_t fulfilled_in_team; // detached tasks, whose events are thus in the graph

    uint64_t imbalance;
    uint64_t behind_locks; // barrier wait for threads that had waited for a lock
    uint64_t hand_over;    // lock wait while nobody held the lock
    struct table losses, lock_blame, path_rows, regions, loops;
};

struct grain {
    uint64_t tiny_task;    // a shorter one is much of it the runtime's cost
    uint64_t slow_barrier; // a longer fork or barrier may be an outlier
};

// The most that the runtime can take to fork a team or bring it through a barrier.
static inline uint64_t longest_barrier(uint64_t slow_barrier, uint64_t threads)
{
    return slow_barrier * (threads > 1 ? threads - 1 : 1);
}

// Covers the records up to `end`.
struct join *join_threads(const struct recording *recording, uint64_t end, struct grain grain);
void join_free(struct join *join);
