#include "load/thread_order.h"

#include "load/cursor.h"
#include "support/order.h"
#include "support/parallel.h"

enum {
    // By then a thread has shown what it is for.
    FIRST_WORDS = 256,
};

struct rank {
    struct recorded_thread thread;
    bool is_aside; // from the program's teams
    uint64_t team; // its first one's site and primary; 0 unless it was a worker there
    uint16_t index;
    struct rank *first; // of that team, or else itself
    bool is_new_team;   // of a first one: it has a worker with index 1
    uint32_t turn;
};

struct ranking {
    const struct recording *recording;
    struct rank *ranks;
};

static void take_rank_from(struct rank *rank, const struct replay *replay, bool has_seen_all)
{
    const struct progress *is = &replay->is;
    bool is_bystander =
        is->thread_type == THREAD_INITIAL && has_seen_all && !replay_has_constructs(replay);
    rank->is_aside = is_bystander || is->is_helper || is->thread_type == THREAD_OTHER ||
                     (is->thread_type == THREAD_WORKER && !is->joined_a_team);
    const struct frame *open = replay->frames + 1;
    if (replay->arrivals.count) {
        union span_key key = {table_key(&replay->arrivals, 0)};
        rank->team = id_make(key.site, key.primary, 1);
        rank->index = key.number;
    } else if (open <= replay->top && open->flags & FRAME_WORKER) {
        rank->team = id_make(id_site(open->id), id_thread(open->id), 1);
        rank->index = open->index;
    }
}

static void find_rank(size_t index, void *data)
{
    const struct ranking *ranking = data;
    struct cursor cursor = {.recording = ranking->recording,
                            .thread = &ranking->recording->threads[index]};
    struct rank *rank = &ranking->ranks[index];
    *rank = (struct rank){.thread = *cursor.thread};
    if (cursor.thread->fold) {
        take_rank_from(rank, cursor.thread->fold, cursor.thread->fold->is.end);
        return;
    }
    struct replay *replay = cursor_new_replay(&cursor, UINT64_MAX);
    struct block block = {0};
    replay->slice = FIRST_WORDS;
    while (replay->is.position < FIRST_WORDS && cursor_feed(&cursor, replay, &block))
        ;
    take_rank_from(rank, replay, cursor.is_whole);
    cursor_drop_block(&cursor, &block);
    replay_free(replay);
}

static int by_rank(const void *a, const void *b)
{
    const struct rank *one = a, *other = b;
    return one->is_aside != other->is_aside ? ASCENDING(one->is_aside, other->is_aside)
           : one->turn != other->turn       ? ASCENDING(one->turn, other->turn)
           : one->index != other->index     ? ASCENDING(one->index, other->index)
                                            : ASCENDING(one->thread.number, other->thread.number);
}

// Teams are known by the worker with the lowest number.
static struct rank *first_of(GHashTable *firsts, gpointer key, struct rank *rank)
{
    if (!g_hash_table_contains(firsts, key))
        g_hash_table_insert(firsts, key, rank);
    return g_hash_table_lookup(firsts, key);
}

// The new workers of a team that has grown go with those that it had, wherever it was forked.
static void gather_teams(struct rank *ranks, size_t count)
{
    g_autoptr(GHashTable) by_team = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) by_primary = g_hash_table_new(NULL, NULL);
    for (struct rank *rank = ranks; rank < ranks + count; rank++) {
        rank->first = rank->team ? first_of(by_team, &rank->team, rank) : rank;
        if (rank->index == 1) {
            rank->first->is_new_team = true;
            first_of(by_primary, GUINT_TO_POINTER(id_thread(rank->team)), rank->first);
        }
    }
    for (struct rank *rank = ranks; rank < ranks + count; rank++) {
        const struct rank *first = rank->first;
        if (rank->team && !first->is_new_team)
            first = first_of(by_primary, GUINT_TO_POINTER(id_thread(rank->team)), rank->first);
        rank->turn = first->thread.number;
    }
}

void thread_order_settle(struct recording *recording)
{
    size_t count = recording->thread_count;
    g_autofree struct rank *ranks = g_new(struct rank, count + 1);
    parallel_for(count, find_rank, &(struct ranking){recording, ranks});
    gather_teams(ranks, count);
    qsort(ranks, count, sizeof *ranks, by_rank);
    for (size_t i = 0; i < count; i++) {
        ranks[i].thread.shown_number = recording->threads[i].number;
        recording->threads[i] = ranks[i].thread;
    }
}
