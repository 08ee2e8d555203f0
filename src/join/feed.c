#include "join/feed.h"

#include "join/heap.h"

enum {
    LARGEST_BATCH = 4096,
    QUESTIONS_FOR_EACH_WORKER = 256,
    QUESTIONS_IN_FLIGHT = 1 << 15,
    // So few that their questions are still in the fastest cache for the digest.
    WORDS_AT_A_TIME = 512,
    MOST_REPLY_BYTES = 64 * 1024,
    FIRST_CAPACITY = 16,
};

static size_t queue_count(const struct question_queue *queue)
{
    return (size_t)(queue->end - queue->first);
}

static void grow(struct question_queue *queue)
{
    size_t count = queue_count(queue), capacity = MAX(FIRST_CAPACITY, count + count / 2);
    queue->first = g_renew(struct question, queue->first, capacity);
    queue->end = queue->first + count;
    queue->limit = queue->first + capacity;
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
    for (queue->end = queue->limit; queue_count(queue) <= left; queue->end = queue->limit)
        grow(queue);
    memcpy(queue->first, former.first + taken, left * sizeof *queue->first);
    queue->end = queue->first + left;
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
    g_clear_pointer(&feed->block.data, free);
}

// Whoever has ended the window is, whatever it has left.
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
    size_t most = MAX(feeds->batch, 2 * count_untaken(feed));
    do {
        size_t digested = queue_count(teams);
        if (!cursor_feed(&feed->cursor, feed->replay, &feed->block))
            finish_decoding(feed, feeds->end);
        digest_add(&feed->digest, teams, digested, &trees);
    } while (feed->replay && count_untaken(feed) < most &&
             spool_end(feed->digest.replies) < most_replies);
}

bool feeds_next_window(struct feeds *feeds)
{
    struct feed *end = feeds->of_thread + feeds->count;
    if (feeds->is_last)
        return false;
    feeds->is_last = true;
    feeds->horizon = UINT64_MAX;
    for (const struct feed *feed = feeds->of_thread; feed < end; feed++)
        if (feed->replay) {
            feeds->horizon = MIN(feeds->horizon, feed->replay->is.now);
            feeds->is_last = false;
        }
    for (struct feed *feed = feeds->of_thread; feed < end; feed++)
        for (unsigned topic = 0; topic < TOPIC_COUNT; topic++) {
            const struct question_queue *queue = &feed->queues[topic];
            struct window_part *part = &feed->window[topic];
            part->from = part->to;
            part->to = queue_count(queue);
            if (!feeds->is_last && part->from < part->to)
                part->to =
                    (size_t)(questions_from(queue->first + part->from, queue->end, feeds->horizon) -
                             queue->first);
        }
    return true;
}

void feeds_start(struct feeds *feeds, const struct recording *recording, struct join *join,
                 uint64_t end, size_t workers)
{
    size_t count = recording->thread_count;
    size_t shared_out =
        MAX(QUESTIONS_IN_FLIGHT / MAX(1, count), 2 * workers * QUESTIONS_FOR_EACH_WORKER);
    *feeds = (struct feeds){.of_thread = g_new0(struct feed, count),
                            .count = count,
                            // Each window takes some time for every thread.
                            .batch = MAX(count, MIN(LARGEST_BATCH, shared_out)),
                            .end = end};
    for (size_t i = 0; i < count; i++) {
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
    for (struct feed *feed = feeds->of_thread; feed < feeds->of_thread + feeds->count; feed++) {
        digest_free(&feed->digest);
        for (int topic = 0; topic < TOPIC_COUNT; topic++) {
            g_free(feed->queues[topic].first);
            g_free(feed->spares[topic].first);
        }
    }
    g_free(feeds->of_thread);
}
