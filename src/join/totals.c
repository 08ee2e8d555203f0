#include "join/totals.h"

void totals_start(struct join *join)
{
    tables_start(&join->losses, sizeof(struct loss));
    tables_start(&join->lock_blame, sizeof(struct keyed_ticks));
    tables_start(&join->path_rows, sizeof(struct keyed_ticks));
    tables_start(&join->regions, sizeof(struct region_totals));
    tables_start(&join->loops, sizeof(struct loop_costs));
}

void ticks_add_all(struct table *table, const struct table *more)
{
    for (uint32_t i = 0; i < more->count; i++) {
        const struct keyed_ticks *entry = table_at(more, i);
        ticks_add(table, entry->key, entry->ticks);
    }
}

void totals_add(struct join *join, const struct join *part)
{
    join->teams_conflict |= part->teams_conflict;
    join->tasks_conflict |= part->tasks_conflict;
    join->tasks_are_unfinished |= part->tasks_are_unfinished;
    join->fulfilled_in_team += part->fulfilled_in_team;
    join->imbalance += part->imbalance;
    join->behind_locks += part->behind_locks;
    for (uint32_t i = 0; i < part->losses.count; i++) {
        const struct loss *more = table_at(&part->losses, i);
        struct loss *loss = tables_entry(&join->losses, more->key.whole);
        loss->ticks += more->ticks;
        loss->work += more->work;
        loss->iteration_ticks += more->iteration_ticks;
        loss->inner_ticks += more->inner_ticks;
        loss->stretches += more->stretches;
        loss->slow_stretches += more->slow_stretches;
        loss->slow_ticks += more->slow_ticks;
        loss->executions += more->executions;
        loss->largest_team = MAX(loss->largest_team, more->largest_team);
    }
    ticks_add_all(&join->path_rows, &part->path_rows);
    for (uint32_t i = 0; i < part->regions.count; i++) {
        const struct region_totals *more = table_at(&part->regions, i);
        struct region_totals *region = tables_entry(&join->regions, more->key);
        region->work += more->work;
        region->stalled += more->stalled;
        region->imbalance += more->imbalance;
    }
    for (uint32_t i = 0; i < part->loops.count; i++) {
        const struct loop_costs *more = table_at(&part->loops, i);
        struct loop_costs *loop = tables_entry(&join->loops, more->key);
        for (int bin = 0; bin < COST_BINS; bin++)
            loop->ticks[bin] += more->ticks[bin];
    }
}

void totals_free(struct join *join)
{
    table_free(&join->losses);
    table_free(&join->lock_blame);
    table_free(&join->path_rows);
    table_free(&join->regions);
    table_free(&join->loops);
}
