#include "join/roster.h"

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

void roster_start(struct roster *roster, const struct recording *recording, struct join *join,
                  struct grain grain)
{
    size_t count = recording->thread_count;
    join->teams = g_ptr_array_new_with_free_func(g_free);
    *roster = (struct roster){.recording = recording,
                              .threads = join->threads,
                              .files = &join->files,
                              .grain = grain,
                              .numbers = count ? recording->threads[count - 1].shown_number + 1 : 0,
                              .known_teams = g_hash_table_new(team_hash, teams_are_equal),
                              .teams = join->teams};
    pthread_mutex_init(&roster->lock, NULL);
    roster->indices = g_new0(uint32_t, roster->numbers);
    for (uint32_t i = 0; i < count; i++)
        roster->indices[recording->threads[i].number] = i + 1;
}

void roster_finish(struct roster *roster)
{
    g_hash_table_unref(roster->known_teams);
    pthread_mutex_destroy(&roster->lock);
    g_free(roster->indices);
}

const struct team *roster_intern(struct roster *roster, const struct team *wanted)
{
    pthread_mutex_lock(&roster->lock);
    struct team *team = g_hash_table_lookup(roster->known_teams, wanted);
    if (!team) {
        team = g_memdup2(wanted, sizeof *team + wanted->size * sizeof *team->threads);
        g_ptr_array_add(roster->teams, team);
        team->id = roster->teams->len;
        g_hash_table_add(roster->known_teams, team);
    }
    pthread_mutex_unlock(&roster->lock);
    return team;
}
