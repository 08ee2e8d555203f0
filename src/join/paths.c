#include "join/paths.h"

enum {
    // Enough for any balanced recursion, so that only chains reach the file.
    MOST_NODES_IN_MEMORY = 128,
};
_Static_assert(sizeof(struct step) <= SPOOL_LARGEST_ITEM, "steps are spooled");

static void store(struct paths *paths, struct path_node *node)
{
    if (node->stored)
        return;
    if (node->before) {
        store(paths, node->before);
        node->step.stored_before = node->before->stored;
        path_release(paths, g_steal_pointer(&node->before));
    }
    memcpy(spool_add(&paths->steps, sizeof node->step, &node->stored), &node->step,
           sizeof node->step);
    node->stored++;
    node->depth = 0;
}

static bool is_same(struct runner a, struct runner b)
{
    return a.start == b.start && a.thread == b.thread && a.site == b.site &&
           a.is_explicit == b.is_explicit;
}

void path_extend(struct paths *paths, struct path *path, struct runner runner, uint64_t ticks)
{
    path->length += ticks;
    struct path_node *last = path->last;
    bool continues = last && !last->stored && is_same(last->step.runner, runner);
    if (continues && last->references == 1) {
        last->step.ticks += ticks;
        return;
    }
    struct path_node *node = path->last = pool_take(&paths->nodes, sizeof *node);
    if (continues) {
        *node = *last;
        node->step.ticks += ticks;
        last->references--;
        if (node->before)
            node->before->references++;
    } else {
        *node = (struct path_node){
            .before = last, .depth = last ? last->depth + 1 : 1, .step = {runner, ticks, 0}};
    }
    node->references = 1;
    if (node->depth > MOST_NODES_IN_MEMORY)
        store(paths, node);
}

void path_walk(struct paths *paths, struct path path, void (*visit)(const struct step *, void *),
               void *data)
{
    struct step step = {0};
    for (const struct path_node *node = path.last; node; node = node->before) {
        step = node->step;
        visit(&step, data);
    }
    while (step.stored_before) {
        memcpy(&step, spool_at(&paths->steps, step.stored_before - 1, false), sizeof step);
        visit(&step, data);
    }
}
