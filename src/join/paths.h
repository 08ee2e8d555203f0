// Paths through the task graph. They share their beginnings, and long ones go to a file.
#pragma once

#include "join/pool.h"
#include "join/spool.h"

#define NO_START UINT64_MAX

// Who ran a piece of a path.
struct runner {
    spool_place start; // a task's reply to its start, among those of `thread`; or NO_START
    uint32_t thread;   // for an implicit task, its slot in the region
    uint16_t site;
    bool is_explicit;
};

struct step {
    struct runner runner;
    uint64_t ticks;
    spool_place stored_before; // + 1; 0 unless the step before is in the file
};

struct path_node {
    struct path_node *before; // NULL once that is in the file
    uint32_t references, depth;
    spool_place stored; // + 1
    struct step step;
};

struct path {
    uint64_t length;
    struct path_node *last;
};

struct paths {
    struct pool nodes;
    struct spool steps;
};

static inline void path_release(struct paths *paths, struct path_node *node)
{
    while (node && --node->references == 0) {
        struct path_node *before = node->before;
        pool_return(&paths->nodes, node);
        node = before;
    }
}

static inline void path_set(struct paths *paths, struct path *path, struct path value)
{
    if (value.last)
        value.last->references++;
    path_release(paths, path->last);
    *path = value;
}

void path_extend(struct paths *paths, struct path *path, struct runner runner, uint64_t ticks);

// From the last step to the first.
void path_walk(struct paths *paths, struct path path, void (*visit)(const struct step *, void *),
               void *data);
