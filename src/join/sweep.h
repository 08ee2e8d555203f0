// The join's state while it moves through time. Each part handles the questions of its own.
#pragma once

#include "join/join.h"
#include "join/tables.h"
#include "load/cursor.h"

struct region; // one execution of a parallel or teams construct

// A thread's place in a region. `region` is NULL if that region's fork is not in the records.
struct membership {
    struct region *region;
    uint32_t slot;
    bool is_worker;
};

struct swept_thread {
    // What it has asked, and the join has not yet got to.
    struct question *questions, *next, *end, *limit;
    struct cursor cursor;
    struct replay *replay; // NULL once it has asked everything

    uint32_t index;
    struct joined_thread *joined;
    struct replies *replies;
    GArray *memberships;       // innermost last
    struct region *innermost;  // of the open regions that it forked
    struct membership lingers; // a worker that is done, in a region that is not
    const struct team *last_team;
    uint64_t last_region; // serial
};

struct sweep {
    struct join *join;
    struct swept_thread *threads;
    struct swept_thread **by_number;
    uint32_t numbers;

    GHashTable *teams;
    struct region *spare_regions;
    uint64_t regions_forked;

    struct table locks;
    GArray *overtaken;
    uint32_t lock_ids;

    struct table tasks;
};

// regions.c
void regions_fork(struct sweep *sweep, struct swept_thread *thread, const struct question *fork);
void regions_begin(struct sweep *sweep, struct swept_thread *thread, const struct question *begin);
void regions_barrier(struct sweep *sweep, struct swept_thread *thread, const struct question *end);
void regions_end(struct sweep *sweep, struct swept_thread *thread, const struct question *end);
// A lingering worker has been seen elsewhere, so its part is over by then.
void regions_stop_lingering(struct swept_thread *thread, uint64_t time);
// Tells apart the places where a thread can be; 0 if it is in a region that is not known.
uint64_t regions_scope(struct sweep *sweep, struct swept_thread *thread);
void regions_finish(struct sweep *sweep);

// teams.c
void teams_start(struct sweep *sweep);
// Returns the id. `likely` remembers the last answer.
uint32_t teams_intern(struct sweep *sweep, const struct team *wanted, const struct team **likely);

// locks.c
void locks_start(struct sweep *sweep);
void locks_acquire(struct sweep *sweep, struct swept_thread *thread,
                   const struct question *acquire);
void locks_release(struct sweep *sweep, struct swept_thread *thread,
                   const struct question *release);
void locks_destroy(struct sweep *sweep, const struct question *destroy);
void locks_finish(struct sweep *sweep);

// tasks.c
void tasks_start(struct sweep *sweep);
void tasks_follow(struct sweep *sweep, struct swept_thread *thread, const struct question *step);
void tasks_finish(struct sweep *sweep);
