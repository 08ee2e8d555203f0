// The join's state while it moves through the teams and tasks. Each part handles the questions of
// its own.
#pragma once

#include "join/heap.h"
#include "join/live_tasks.h"
#include "join/region.h"
#include "join/roster.h"
#include "join/totals.h"

// What a thread is running: its own code, an implicit task, or an explicit one.
struct scope {
    struct strand *strand;    // NULL for a task that the records don't account for
    struct region *region;    // NULL outside any, or if its fork is not in the records
    uint64_t work, task_work; // its own in this stretch, and that of the tasks that ran inside it
    uint32_t slot;
    bool in_team, is_worker;
};

#define AWAITING UINT64_MAX

struct swept_thread {
    const struct question *next, *end;
    const struct question *next_cut; // no portion is worth looking for before it
    uint64_t work, imbalance;
    uint64_t unseen_work; // between its last record in a region and that region's end
    uint32_t index, number;
    bool has_dependences; // among the tasks that it has ever created
    struct joined_thread *joined;
    struct spool *replies;
    struct scope *scopes, *scope, *scopes_end; // a stack
    uint64_t dependent;                        // the task whose dependences come next, or AWAITING
    struct path heaviest_task;                 // outside any region

    struct region *innermost; // of the open regions that it forked
    struct {
        struct region *region;
        uint32_t slot;
    } lingers; // a worker that is done, in a region that is not
    const struct team *last_team;
    uint64_t last_region; // serial
};

struct sweep {
    struct roster *roster;
    struct join *join;         // for the totals
    struct portions *portions; // NULL unless it may cut one more
    struct swept_thread *threads;
    struct heap heap;

    struct region *spare_regions;
    uint64_t regions_forked;

    struct live_tasks tasks;
    struct table detached; // tasks that have ended and await their event
    struct graph graph;
    struct table sites_on_path; // scratch
};

struct sweep *sweep_new(struct roster *roster, struct join *totals);
struct swept_thread *sweep_thread(struct sweep *sweep, uint32_t index);
void sweep_offer(struct sweep *sweep, struct swept_thread *thread, const struct question *first,
                 const struct question *end);
void sweep_withdraw(struct sweep *sweep);
// Takes all that it has been offered.
void sweep_run(struct sweep *sweep);
// Frees it, too.
void sweep_finish(struct sweep *sweep);

// The new scope starts as a copy of the one around it.
static inline struct scope *scope_push(struct swept_thread *thread)
{
    if (G_UNLIKELY(thread->scope + 1 == thread->scopes_end)) {
        size_t count = (size_t)(thread->scopes_end - thread->scopes);
        thread->scopes = g_renew(struct scope, thread->scopes, 2 * count);
        thread->scope = thread->scopes + count - 1;
        thread->scopes_end = thread->scopes + 2 * count;
    }
    const struct scope *outer = thread->scope++;
    *thread->scope = *outer;
    thread->scope->work = thread->scope->task_work = 0;
    return thread->scope;
}

// Returns its strand.
static inline struct strand *scope_pop_task(struct swept_thread *thread)
{
    const struct scope *task = thread->scope--;
    thread->scope->task_work += task->work + task->task_work;
    return task->strand;
}

static inline struct member *scope_member(const struct scope *scope)
{
    return &scope->region->members[scope->slot];
}

static inline struct leg *member_leg(struct member *member)
{
    return &member->legs[member->stretch % OPEN_STRETCHES];
}

// NULL if the scope is in no region, or so far behind that its stretch is closed.
static inline struct team_stretch *scope_stretch(const struct scope *scope)
{
    struct region *region = scope->region;
    if (!region || scope_member(scope)->stretch < region->first_open)
        return NULL;
    return &region->stretches[scope_member(scope)->stretch % OPEN_STRETCHES];
}

static inline void scope_add_work(struct scope *scope, uint64_t work)
{
    if (scope->strand)
        scope->strand->since_path += work;
    scope->work += work;
}

typedef void question_handler(struct sweep *sweep, struct swept_thread *thread,
                              const struct question *question);

// regions.c
question_handler regions_fork, regions_begin, regions_end;
// A lingering worker has been seen elsewhere, so its part is over by then.
void regions_stop_lingering(struct swept_thread *thread, uint64_t time);
// Whether the question is about something that has not happened yet.
bool regions_is_early(const struct sweep *sweep, const struct swept_thread *thread,
                      const struct question *question);
// Puts the sweep's threads where another's members are: at the start of one stretch. Their
// stretches count towards the region when it is given back.
struct region *regions_borrow(struct sweep *sweep, const struct region *lent);
void regions_give_back(struct sweep *sweep, struct region *region);
void regions_finish(struct sweep *sweep);

// stretches.c
question_handler stretches_part, stretches_barrier, stretches_skip, stretches_end_thread;
void stretches_begin(struct member *member, uint64_t wake_up);
// For a team that has not begun its open stretch.
void stretches_move_to(struct region *region, uint64_t number);
void stretches_arrive(struct sweep *sweep, struct scope *scope, const struct question *end);
void stretches_finish(struct sweep *sweep, struct region *region);

// causes.c
struct idleness {
    uint64_t threads, work;
    uint64_t uneven, shared; // beyond the least idle thread's, and that for every thread
    uint64_t path_task_work; // on the heaviest path
    uint16_t path_site;      // the task with most of that
};
void causes_charge(struct sweep *sweep, struct region *region, uint64_t number,
                   const struct idleness *idleness);

// tasks.c
question_handler tasks_create, tasks_depend, tasks_start, tasks_resume, tasks_suspend, tasks_end,
    tasks_detach, tasks_fulfil, tasks_begin_await, tasks_end_await, tasks_add_descendants,
    tasks_add_path_share;
bool tasks_is_early(const struct sweep *sweep, const struct question *question);
void tasks_prepare(struct sweep *sweep);
void tasks_finish(struct sweep *sweep);

// chunks.c
question_handler chunks_add;
