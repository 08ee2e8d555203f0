// The task graph. A strand is a task, implicit or explicit, with the heaviest path that leads to
// where it is. Paths start afresh at each of a team's barriers.
#pragma once

#include "join/paths.h"
#include "support/table.h"

// Something to wait for: the heaviest path among the tasks that have passed it.
struct gate {
    struct gate *outer; // of a taskgroup
    uint32_t references;
    struct path path;
};

struct link {
    struct link *next;
    struct gate *gate;
};

struct strand {
    struct path path;
    uint64_t since_path; // its work that the path doesn't have yet
    struct runner runner;
    struct gate *children, *siblings, *group;
    struct link *awaits, *signals;
    struct table *dependences; // among its children
    uint32_t own_groups;
    bool is_undeferred;
};

struct graph {
    struct paths paths;
    struct pool strands, gates, links;
};

static inline uint64_t strand_length(const struct strand *strand)
{
    return strand->path.length + strand->since_path;
}

// That have not ended.
static inline bool strand_has_children(const struct strand *strand)
{
    return strand->children && strand->children->references > 1;
}

// `creator` may be NULL.
struct strand *strand_new(struct graph *graph, struct strand *creator);
void strand_free(struct graph *graph, struct strand *strand);
// Makes `path` the strand's, if that is heavier.
void strand_offer(struct graph *graph, struct strand *strand, struct path *path);
// Work on the strand's path that was done by its descendants from `site`.
void strand_add_share(struct graph *graph, struct strand *strand, uint16_t site, uint64_t ticks);
void strand_follow(struct graph *graph, struct strand *strand, struct path path);

// Before a task starts, or at the end of a taskwait with dependences.
void strand_pass_gates(struct graph *graph, struct strand *strand);
void strand_end(struct graph *graph, struct strand *strand);
// All that its end opens. The caller releases them.
struct link *strand_keep_gates(struct graph *graph, const struct strand *strand);
void links_release(struct graph *graph, struct link **list);
void strand_await_children(struct graph *graph, struct strand *strand);
void strand_begin_group(struct graph *graph, struct strand *strand);
void strand_end_group(struct graph *graph, struct strand *strand);
void strand_forget_tasks(struct graph *graph, struct strand *strand);

static inline void strand_restart(struct graph *graph, struct strand *strand)
{
    if (strand->path.last || strand->children || strand->group || strand->dependences)
        strand_forget_tasks(graph, strand);
    strand->path.length = strand->since_path = 0;
}

// `dependent` is a new child of `parent`, or the parent itself in a taskwait.
void strand_depend(struct graph *graph, struct strand *parent, struct strand *dependent,
                   unsigned type, uint64_t address);

void graph_free(struct graph *graph);
