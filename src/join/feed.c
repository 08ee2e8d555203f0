#include "join/feed.h"

#include "join/heap.h"
#include "support/order.h"

enum {
    SMALLEST_BATCH = 512,
    // Over all threads.
    QUESTIONS_FOR_EACH_WORKER = 16 * 1024,
    // A clock that stands still is not waited for beyond this.
    MOST_QUESTIONS_AT_ONE_TIME = 64 * 1024,
    // So few that their questions are still in the fastest cache for the digest.
    WORDS_AT_A_TIME = 512,
    MOST_REPLY_BYTES = 64 * 1024,
    FIRST_CAPACITY = 16,
};

static size_t queue_count(const struct question_queue *queue)
{
    return (size_t)(queue->end - queue->first);
}

static void reserve(struct question_queue *queue, size_t capacity)
{
    size_t count = queue_count(queue);
    queue->first = g_renew(struct question, queue->first, capacity);
    queue->end = queue->first + count;
    queue->limit = queue->first + capacity;
}

static void grow(struct question_queue *queue)
{
    reserve(queue, MAX(FIRST_CAPACITY, queue_count(queue) + queue_count(queue) / 2));
}

static void carry_over(struct feed *feed, unsigned topic)
{
    struct question_queue *queue = &feed->queues[topic], former = *queue;
    size_t taken = feed->window[topic].to, left = queue_count(queue) - taken;
    feed->window[topic] = (struct window_part){0};
    if (!queue_count(queue))
        return;
    *queue = feed->spares[topic];
    feed->spares[topic] = former;
    if ((size_t)(queue->limit - queue->first) <= left)
        reserve(queue, left + FIRST_CAPACITY);
    memcpy(queue->first, former.first + taken, left * sizeof *queue->first);
    queue->end = queue->first + left;
}

static void release_queues(struct feed *feed)
{
    for (unsigned topic = 0; topic < TOPIC_COUNT; topic++) {
        g_free(feed->queues[topic].first);
        g_free(feed->spares[topic].first);
    }
    digest_free(&feed->digest);
}

static size_t count_untaken(const struct feed *feed)
{
    size_t count = 0;
    for (unsigned topic = 0; topic < TOPIC_COUNT; topic++)
        count += queue_count(&feed->queues[topic]) - feed->window[topic].to;
    return count;
}

static void finish_decoding(struct feed *feed, uint64_t end)
{
    replay_finish(feed->replay, end, feed->cursor.is_whole);
    feed->joined->is_main = feed->replay->is.is_main;
    feed->joined->is_helper = feed->replay->is.is_helper;
    g_clear_pointer(&feed->replay, replay_free);
}

// The thread at the horizon always is, or the next window would be empty.
static bool is_hungry(const struct feeds *feeds, const struct feed *feed)
{
    return feed->replay &&
           (feed->replay->is.now <= feeds->horizon ||
            (feed->filled_from <= feeds->horizon && count_untaken(feed) < feeds->batch / 2));
}

void feed_store_replies(struct feed *feed)
{
    digest_store(&feed->digest, &feed->queues[TOPIC_TEAMS], feed->window[TOPIC_TEAMS].from);
}

void feeds_fill(const struct feeds *feeds, size_t thread)
{
    struct feed *feed = &feeds->of_thread[thread];
    if (!is_hungry(feeds, feed))
        return;
    struct question_queue *teams = &feed->queues[TOPIC_TEAMS];
    feed_store_replies(feed);
    digest_drop(&feed->digest, feed->window[TOPIC_TEAMS].to);
    for (unsigned topic = 0; topic < TOPIC_COUNT; topic++)
        carry_over(feed, topic);
    feed->filled_from = feed->replay->is.now;

    struct subtrees trees;
    subtrees_give_up(&trees);
    // Tasks that are summed up leave replies, but hardly any questions.
    spool_place most_replies = spool_end(feed->digest.replies) + MOST_REPLY_BYTES;
    // The first questions only tell when the thread begins, which may be long after the others.
    size_t most = feeds->batch ? (count_untaken(feed) / feeds->batch + 1) * feeds->batch : 0;
    do {
        size_t digested = queue_count(teams);
        bool has_more = cursor_feed(&feed->cursor, feed->replay, &feed->block);
        feed->begin = feed->replay->is.begin;
        if (!has_more)
            finish_decoding(feed, feeds->end);
        digest_add(&feed->digest, teams, digested, &trees);
    } while (feed->replay && count_untaken(feed) < most &&
             spool_end(feed->digest.replies) < most_replies);
    if (!feed->replay || !feeds->batch)
        cursor_drop_block(&feed->cursor, &feed->block);
}

static int by_begin(const void *a, const void *b, void *data)
{
    const struct feed *feeds = data;
    return ASCENDING(feeds[*(const uint32_t *)a].begin, feeds[*(const uint32_t *)b].begin);
}

static void retire_spent(struct feeds *feeds)
{
    size_t kept = 0;
    for (size_t i = 0; i < feeds->live_count; i++) {
        struct feed *feed = &feeds->of_thread[feeds->live[i]];
        if (feed->replay || count_untaken(feed))
            feeds->live[kept++] = feeds->live[i];
        else
            release_queues(feed);
    }
    feeds->live_count = kept;
}

// Makes live all threads that begin by then. Returns the one that is furthest behind, or NULL if
// all have asked everything.
static const struct feed *find_horizon(struct feeds *feeds)
{
    const struct feed *last = NULL;
    feeds->horizon = UINT64_MAX;
    for (size_t i = 0;; i++) {
        if (i == feeds->live_count) {
            if (feeds->begun == feeds->count ||
                feeds->of_thread[feeds->by_begin[feeds->begun]].begin > feeds->horizon)
                return last;
            feeds->live[feeds->live_count++] = feeds->by_begin[feeds->begun++];
        }
        const struct feed *feed = &feeds->of_thread[feeds->live[i]];
        if (feed->replay && feed->replay->is.now <= feeds->horizon)
            feeds->horizon = (last = feed)->replay->is.now;
    }
}

static void move_window(struct feed *feed, uint64_t until)
{
    for (unsigned topic = 0; topic < TOPIC_COUNT; topic++) {
        const struct question_queue *queue = &feed->queues[topic];
        struct window_part *part = &feed->window[topic];
        part->from = part->to;
        part->to = queue_count(queue);
        if (until < UINT64_MAX && part->from < part->to)
            part->to = (size_t)(questions_from(queue->first + part->from, queue->end, until) -
                                queue->first);
    }
}

bool feeds_next_window(struct feeds *feeds)
{
    if (!feeds->batch) {
        qsort_r(feeds->by_begin, feeds->count, sizeof *feeds->by_begin, by_begin, feeds->of_thread);
        feeds->live_count = 0;
    }
    retire_spent(feeds);
    const struct feed *last = find_horizon(feeds);
    if (!feeds->live_count)
        return false;
    feeds->batch = CLAMP(feeds->workers * QUESTIONS_FOR_EACH_WORKER / feeds->live_count,
                         SMALLEST_BATCH, LARGEST_BATCH);
    bool is_stuck = last && count_untaken(last) > MOST_QUESTIONS_AT_ONE_TIME;
    uint64_t until = feeds->horizon + (is_stuck && feeds->horizon < UINT64_MAX);
    for (size_t i = 0; i < feeds->live_count; i++)
        move_window(&feeds->of_thread[feeds->live[i]], until);
    return true;
}

void feeds_start(struct feeds *feeds, const struct recording *recording, struct join *join,
                 uint64_t end, size_t workers)
{
    size_t count = recording->thread_count;
    *feeds = (struct feeds){.of_thread = g_new0(struct feed, count),
                            .count = count,
                            .workers = workers,
                            .live = g_new(uint32_t, count),
                            .by_begin = g_new(uint32_t, count),
                            .live_count = count,
                            .end = end};
    for (uint32_t i = 0; i < count; i++) {
        feeds->live[i] = feeds->by_begin[i] = i;
        struct feed *feed = &feeds->of_thread[i];
        feed->joined = &join->threads[i];
        feed->digest.replies = &feed->joined->replies[TOPIC_TEAMS];
        feed->digest.replies->is_stored_by_hand = true;
        feed->cursor = (struct cursor){.recording = recording, .thread = &recording->threads[i]};
        feed->replay = cursor_new_replay(&feed->cursor, end);
        feed->replay->slice = WORDS_AT_A_TIME;
        feed->replay->hooks.decoder = &asking_decoder;
        feed->replay->hooks.questions = feed->queues;
        for (int topic = 0; topic < TOPIC_COUNT; topic++)
            feed->queues[topic].grow = feed->spares[topic].grow = grow;
        grow(&feed->queues[TOPIC_TEAMS]);
    }
}

void feeds_finish(struct feeds *feeds)
{
    g_free(feeds->live);
    g_free(feeds->by_begin);
    g_free(feeds->of_thread);
}
