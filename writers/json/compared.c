#include "json/compared.h"

static const char *const waits[] = {"barrier", "implicit_barrier", "taskwait", "sync", NULL};
// These wait for what other threads do outside them.
static const char *const held_up[] = {"critical", "lock", "ordered", "atomic", "task", NULL};
static const char *const regions[] = {"parallel", "teams", NULL};
static const char *const loops[] = {"loop", "distribute", "workshare", NULL};

static uint64_t detail(const struct profile_row *row, const char *name)
{
    return number_at(json_object_get(row->whole, "details"), name);
}

// Whichever thread comes first takes it, so the team's turns add up.
static bool is_taken_in_turns(const struct profile_row *row)
{
    return g_str_equal(row->kind, "single") && detail(row, "skipped");
}

// Each thread gets the same part of it in every run.
static bool has_fixed_shares(const struct profile_row *row)
{
    return g_strv_contains(regions, row->kind) ||
           (g_strv_contains(loops, row->kind) && !detail(row, "dynamic") && !detail(row, "guided"));
}

static uint64_t all_threads_ns(const struct profile_row *row)
{
    uint64_t waited = g_strv_contains(held_up, row->kind) ? MIN(row->wait_ns, row->time_ns) : 0;
    return (row->time_ns - waited) / row->processes;
}

uint64_t compared_ns(const struct profile_row *row)
{
    return g_strv_contains(waits, row->kind) ? row->longest_wait_ns
           : is_taken_in_turns(row)          ? all_threads_ns(row)
                                             : row->longest_ns;
}

static bool has_grown(uint64_t before, uint64_t after, struct tolerance tolerance)
{
    double growth = (double)after - (double)before;
    return growth > tolerance.share * (double)MAX(1, before) && growth >= tolerance.ns;
}

bool compared_is_slower(const struct profile_row *before, const struct profile_row *after,
                        struct tolerance tolerance)
{
    // A thread also waits longer when it gets faster. A wait that costs time shows in its region.
    if (g_strv_contains(waits, after->kind) ||
        !has_grown(compared_ns(before), compared_ns(after), tolerance))
        return false;
    return has_fixed_shares(after) ||
           has_grown(all_threads_ns(before), all_threads_ns(after), tolerance);
}
