// The chains of callers under which each construct was met.
#pragma once

#include "analysis/constructs.h"
#include "analysis/measures/stack_frames.h"

// A function on the way, and the line at which it calls the next or has a construct.
struct path_step {
    const struct place *place;
    enum kind kind; // of the construct, or KIND_NONE for a call
    unsigned site;
};

struct call_path {
    const struct construct *construct;
    GArray *steps; // of struct path_step, from `main` to the construct
    char *text;
    uint64_t count, time_ns, wait_ns; // as the construct's own
};

// What a site with a path's label stands for.
struct tree_node {
    struct call_path *path; // NULL for any other site
    enum kind kind;         // of the row that has its time
    unsigned enclosing;     // the nearest construct on its path, or SITE_NONE
};

struct call_tree {
    GPtrArray *paths;         // the most time first
    GHashTable *by_construct; // for each, a GPtrArray of its own in the same order
    struct tree_node *nodes;  // by site
};

// It points into `lines` and `frames`.
struct call_tree call_tree_merge(const struct run *run, const struct constructs *constructs,
                                 const struct lines *lines, struct stack_frames *frames);
void call_tree_free(struct call_tree *tree);

// The site with the path's label that a row's site was made from, or SITE_NONE.
unsigned call_tree_site(const struct recording *recording, unsigned site);

// "main:12 > solve:40". The caller frees it.
char *call_path_callers(const struct call_path *path);
