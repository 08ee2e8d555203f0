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
    bool is_aside;  // from the program's teams
    uint64_t team;  // its first one's site and primary; 0 unless it was a worker there
    uint32_t first; // the lowest number in that team, or else its own
    uint16_t index;
};

struct ranking {
    const struct recording *recording;
    struct rank *ranks;
};

static void take_rank_from(struct rank *rank, const struct replay *replay)
{
    const struct progress *is = &replay->is;
    rank->is_aside = is->is_helper || is->thread_type == THREAD_OTHER ||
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
    *rank = (struct rank){.thread = *cursor.thread, .first = cursor.thread->number};
    if (cursor.thread->fold) {
        take_rank_from(rank, cursor.thread->fold);
        return;
    }
    struct replay *replay = cursor_new_replay(&cursor, UINT64_MAX);
    struct block block = {0};
    replay->slice = FIRST_WORDS;
    while (replay->is.position < FIRST_WORDS && cursor_feed(&cursor, replay, &block))
        ;
    take_rank_from(rank, replay);
    cursor_drop_block(&cursor, &block);
    replay_free(replay);
}

static int by_rank(const void *a, const void *b)
{
    const struct rank *one = a, *other = b;
    return one->is_aside != other->is_aside ? ASCENDING(one->is_aside, other->is_aside)
           : one->first != other->first     ? ASCENDING(one->first, other->first)
           : one->index != other->index     ? ASCENDING(one->index, other->index)
                                            : ASCENDING(one->thread.number, other->thread.number);
}

void thread_order_settle(struct recording *recording)
{
    size_t count = recording->thread_count;
    g_autofree struct rank *ranks = g_new(struct rank, count + 1);
    parallel_for(count, find_rank, &(struct ranking){recording, ranks});
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (struct rank *rank = ranks; rank < ranks + count; rank++) {
        const struct rank *first = rank->team ? g_hash_table_lookup(firsts, &rank->team) : rank;
        if (first)
            rank->first = first->first;
        else
            g_hash_table_insert(firsts, &rank->team, rank);
    }
    qsort(ranks, count, sizeof *ranks, by_rank);
    for (size_t i = 0; i < count; i++) {
        ranks[i].thread.shown_number = recording->threads[i].number;
        recording->threads[i] = ranks[i].thread;
    }
}
