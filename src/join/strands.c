#include "join/strands.h"

#include "record/record.h"
#include "support/tables.h"

// The tasks that last named an address in the same way, and those that they wait for.
struct access {
    uint64_t address;
    struct gate *current, *previous;
    unsigned type;
};

// No variable lies there, so it can stand for omp_all_memory.
enum {
    ALL_MEMORY = 1,
};

static struct gate *gate_new(struct graph *graph, struct gate *outer)
{
    struct gate *gate = pool_take(&graph->gates, sizeof *gate);
    *gate = (struct gate){.outer = outer, .references = 1};
    return gate;
}

static struct gate *gate_keep(struct gate *gate)
{
    if (gate)
        gate->references++;
    return gate;
}

static void gate_release(struct graph *graph, struct gate *gate)
{
    while (gate && --gate->references == 0) {
        struct gate *outer = gate->outer;
        path_release(&graph->paths, gate->path.last);
        pool_return(&graph->gates, gate);
        gate = outer;
    }
}

static void link_add(struct graph *graph, struct link **list, struct gate *gate)
{
    if (!gate)
        return;
    struct link *link = pool_take(&graph->links, sizeof *link);
    *link = (struct link){*list, gate_keep(gate)};
    *list = link;
}

void links_release(struct graph *graph, struct link **list)
{
    for (struct link *link; (link = *list);) {
        *list = link->next;
        gate_release(graph, link->gate);
        pool_return(&graph->links, link);
    }
}

static void forget_dependences(struct graph *graph, struct strand *strand)
{
    if (G_LIKELY(!strand->dependences))
        return;
    for (uint32_t i = 0; i < strand->dependences->count; i++) {
        const struct access *access = table_at(strand->dependences, i);
        gate_release(graph, access->current);
        gate_release(graph, access->previous);
    }
    table_free(strand->dependences);
    g_clear_pointer(&strand->dependences, g_free);
}

static struct path settled_path(struct graph *graph, struct strand *strand)
{
    if (strand->since_path || !strand->path.last)
        path_extend(&graph->paths, &strand->path, strand->runner, strand->since_path);
    strand->since_path = 0;
    return strand->path;
}

struct strand *strand_new(struct graph *graph, struct strand *creator)
{
    struct strand *strand = pool_take(&graph->strands, sizeof *strand);
    // In two halves: gcc would clear the whole with `rep stos`, which is slow to start.
    memset(strand, 0, sizeof *strand / 2);
    memset((char *)strand + sizeof *strand / 2, 0, sizeof *strand / 2);
    if (creator) {
        path_set(&graph->paths, &strand->path, settled_path(graph, creator));
        if (!creator->children)
            creator->children = gate_new(graph, NULL);
        strand->siblings = gate_keep(creator->children);
        strand->group = gate_keep(creator->group);
    }
    return strand;
}

void strand_free(struct graph *graph, struct strand *strand)
{
    forget_dependences(graph, strand);
    links_release(graph, &strand->awaits);
    links_release(graph, &strand->signals);
    gate_release(graph, strand->children);
    gate_release(graph, strand->siblings);
    gate_release(graph, strand->group);
    path_release(&graph->paths, strand->path.last);
    pool_return(&graph->strands, strand);
}

void strand_offer(struct graph *graph, struct strand *strand, struct path *path)
{
    if (strand_length(strand) > path->length)
        path_set(&graph->paths, path, settled_path(graph, strand));
}

void strand_add_share(struct graph *graph, struct strand *strand, uint16_t site, uint64_t ticks)
{
    struct runner runner = strand->runner;
    runner.site = site;
    path_extend(&graph->paths, &strand->path, runner, ticks);
}

void strand_follow(struct graph *graph, struct strand *strand, struct path path)
{
    if (path.length > strand_length(strand)) {
        path_set(&graph->paths, &strand->path, path);
        strand->since_path = 0;
    }
}

void strand_pass_gates(struct graph *graph, struct strand *strand)
{
    for (const struct link *link = strand->awaits; link; link = link->next)
        strand_follow(graph, strand, link->gate->path);
    links_release(graph, &strand->awaits);
}

void strand_end(struct graph *graph, struct strand *strand)
{
    if (strand->siblings)
        strand_offer(graph, strand, &strand->siblings->path);
    if (strand->group)
        strand_offer(graph, strand, &strand->group->path);
    for (const struct link *link = strand->signals; link; link = link->next)
        strand_offer(graph, strand, &link->gate->path);
}

struct link *strand_keep_gates(struct graph *graph, const struct strand *strand)
{
    struct link *gates = NULL;
    link_add(graph, &gates, strand->siblings);
    link_add(graph, &gates, strand->group);
    for (const struct link *link = strand->signals; link; link = link->next)
        link_add(graph, &gates, link->gate);
    return gates;
}

void strand_await_children(struct graph *graph, struct strand *strand)
{
    if (strand->children)
        strand_follow(graph, strand, strand->children->path);
    forget_dependences(graph, strand);
}

void strand_begin_group(struct graph *graph, struct strand *strand)
{
    strand->group = gate_new(graph, strand->group);
    strand->own_groups++;
}

void strand_end_group(struct graph *graph, struct strand *strand)
{
    if (!strand->own_groups)
        return;
    strand->own_groups--;
    struct gate *group = strand->group;
    strand_follow(graph, strand, group->path);
    strand->group = gate_keep(group->outer);
    gate_release(graph, group);
}

void strand_forget_tasks(struct graph *graph, struct strand *strand)
{
    path_set(&graph->paths, &strand->path, (struct path){0});
    forget_dependences(graph, strand);
    gate_release(graph, g_steal_pointer(&strand->children));
    for (struct gate *group = strand->group; group; group = group->outer)
        path_set(&graph->paths, &group->path, (struct path){0});
}

static bool is_shared_access(unsigned type)
{
    return type == DEPENDENCE_IN || type == DEPENDENCE_MUTEXINOUTSET || type == DEPENDENCE_INOUTSET;
}

static void add_access(struct graph *graph, struct strand *parent, struct strand *dependent,
                       unsigned type, uint64_t address)
{
    struct access *access = tables_entry(parent->dependences, address);
    bool joins_current = access->current && access->type == type && is_shared_access(type);
    link_add(graph, &dependent->awaits, joins_current ? access->previous : access->current);
    if (dependent == parent)
        return;
    if (!joins_current) {
        gate_release(graph, access->previous);
        *access = (struct access){address, gate_new(graph, NULL), access->current, type};
    }
    // These run in any order but one at a time, so each follows those that have ended.
    if (type == DEPENDENCE_MUTEXINOUTSET)
        link_add(graph, &dependent->awaits, access->current);
    link_add(graph, &dependent->signals, access->current);
}

void strand_depend(struct graph *graph, struct strand *parent, struct strand *dependent,
                   unsigned type, uint64_t address)
{
    if (!parent->dependences) {
        parent->dependences = g_new(struct table, 1);
        tables_start(parent->dependences, sizeof(struct access));
    }
    if (type != DEPENDENCE_ALL_MEMORY) {
        add_access(graph, parent, dependent, type, address);
        uint32_t all = table_find(parent->dependences, ALL_MEMORY);
        if (all != TABLE_ABSENT)
            link_add(graph, &dependent->awaits,
                     ((struct access *)table_at(parent->dependences, all))->current);
        return;
    }
    for (uint32_t i = 0; i < parent->dependences->count; i++)
        link_add(graph, &dependent->awaits,
                 ((struct access *)table_at(parent->dependences, i))->current);
    forget_dependences(graph, parent);
    strand_depend(graph, parent, dependent, DEPENDENCE_OUT, ALL_MEMORY);
}

void graph_free(struct graph *graph)
{
    pool_free(&graph->strands);
    pool_free(&graph->gates);
    pool_free(&graph->links);
    pool_free(&graph->paths.nodes);
    spool_free(&graph->paths.steps);
}
