// Gives each distinct team its id.
#include "join/sweep.h"

static guint team_hash(const void *key)
{
    const struct team *team = key;
    guint hash = team->parent;
    for (uint32_t rank = 0; rank < team->size; rank++)
        hash = hash * 1000003 + team->threads[rank];
    return hash;
}

static gboolean teams_are_equal(const void *a, const void *b)
{
    const struct team *one = a, *other = b;
    return one->parent == other->parent && one->size == other->size &&
           memcmp(one->threads, other->threads, one->size * sizeof *one->threads) == 0;
}

void teams_start(struct sweep *sweep)
{
    sweep->teams = g_hash_table_new(team_hash, teams_are_equal);
    sweep->join->teams = g_ptr_array_new_with_free_func(g_free);
}

const struct team *teams_intern(struct sweep *sweep, const struct team *wanted)
{
    struct team *team = g_hash_table_lookup(sweep->teams, wanted);
    if (!team) {
        team = g_memdup2(wanted, sizeof *team + wanted->size * sizeof *team->threads);
        g_ptr_array_add(sweep->join->teams, team);
        team->id = sweep->join->teams->len;
        g_hash_table_add(sweep->teams, team);
    }
    return team;
}
