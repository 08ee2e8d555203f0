// Merges the threads' rows into one for each kind of construct and source line.
#pragma once

#include "analysis/lines.h"

struct thread_share {
    uint32_t thread;
    uint64_t time_ns, wait_ns;
    uint64_t entries;
};

struct detail {
    const char *name;
    uint64_t count;
};

// What a construct costs the whole run, as opposed to the time spent in it.
enum blame {
    BLAME_UNEVEN,
    BLAME_FEW_ITERATIONS,
    BLAME_PATH,
    BLAME_RUNTIME,
    BLAME_HOLDING,
    BLAME_SERIAL_BEFORE,
    BLAME_SERIAL_AFTER,
    BLAME_SMALL_TEAM,
    BLAME_COUNT,
};

struct construct {
    const char *kind;
    const struct place *place;
    uint64_t count, time_ns, wait_ns;
    unsigned gives; // which of the rest apply
    uint64_t durations, duration_total_ns, min_ns, max_ns;
    bool knows_extremes, has_namesake;
    uint64_t iterations, chunks, largest_team;
    GArray *details;
    GArray *shares; // by ascending thread

    double blame_ns[BLAME_COUNT]; // summed over threads
    double start_up_ns; // the part of BLAME_SERIAL_BEFORE that may not be the program's code
    // With BLAME_RUNTIME: how often the runtime took its time, and the work in between.
    double grains, grain_work_ns;
    uint64_t blamed_team;
    // With the first two kinds of blame: the iterations of the executions that lost the time, if
    // they are known.
    double blamed_iterations[BLAME_FEW_ITERATIONS + 1];
    double task_work_ns; // from folds: what ran inside a region, `single` or `masked`
    // What its unevenness also cost: idle workers of nested teams, and waits in the teams around.
    double inner_idle_ns, outer_wait_ns;
    bool has_nested_teams;
};

struct constructs {
    GPtrArray *rows; // of struct construct, the most time first
    struct table by_key;
};

struct constructs constructs_merge(const struct run *run, const struct lines *lines);
void constructs_free(struct constructs *constructs);
// The one that a thread's row went into, or NULL.
struct construct *constructs_find(const struct constructs *constructs, uint64_t row_key);
// By kind and place, so the same in every report.
int constructs_compare(const struct construct *a, const struct construct *b);

static inline bool construct_is(const struct construct *construct, const char *kind)
{
    return strcmp(construct->kind, kind) == 0;
}

static inline bool construct_is_serial(const struct construct *construct)
{
    return construct_is(construct, "single") || construct_is(construct, "masked");
}

static inline bool construct_is_loop(const struct construct *construct)
{
    return construct_is(construct, "loop") || construct_is(construct, "distribute");
}

// Whether there is one of that kind on the construct's line.
bool constructs_have_beside(const struct constructs *constructs, const struct construct *construct,
                            const char *kind);

uint64_t construct_mean_ns(const struct construct *construct);
uint64_t construct_detail(const struct construct *construct, const char *name);

// The time of the thread that spent most in it.
uint64_t construct_longest_share(const struct construct *construct);
// NULL unless it is a user region.
const char *construct_name(const struct construct *construct);
// Sets the flags of all that come with the same name. `names` remembers them, by name.
void mark_namesakes(GHashTable *names, const char *name, bool *flag);
// As place_title(). The caller frees it.
char *construct_title(const struct construct *construct);
// "loop solver.c:212", "user assemble". The caller frees it.
char *construct_label(const struct construct *construct);

// Of a parallel or teams construct, over its time.
double construct_mean_team(const struct construct *region);

// Scales the blame of kinds `first` to `last` down to at most `limit`, and returns what is left of
// that.
double blame_limit(const GPtrArray *rows, enum blame first, enum blame last, double limit);

// Shares among the locks' holders the barrier waits for threads that had waited for a lock.
void blame_waits_behind_locks(const GPtrArray *rows, double behind_ns);

double count_tiny_tasks(const GPtrArray *rows);
// Shares the time out by their number, as the runtime takes as long for one as for another.
void blame_tiny_tasks(const GPtrArray *rows, double lost_ns);

static inline uint64_t share_work_ns(const struct thread_share *share)
{
    return share->time_ns - MIN(share->time_ns, share->wait_ns);
}

// Among the threads that entered it.
struct spread {
    struct thread_share most, least;
    uint64_t work_ns;
};

struct spread construct_spread(const struct construct *construct);
// What the threads' totals of work fall short of the largest, summed.
double construct_uneven_ns(const struct construct *construct);
