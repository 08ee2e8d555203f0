#include "join/feed.h"

#include "support/parallel.h"

enum {
    QUESTIONS_IN_FLIGHT = 1 << 15,
    SMALLEST_BATCH = 512,
    FIRST_CAPACITY = 16,
    BYTES_WORTH_THREADS = 256 * 1024,
};

static void grow(struct question_queue *queue)
{
    size_t count = (size_t)(queue->end - queue->first),
           capacity = MAX(FIRST_CAPACITY, count + count / 2);
    queue->first = g_renew(struct question, queue->first, capacity);
    queue->end = queue->first + count;
    queue->limit = queue->first + capacity;
}

static void fill(void *job, void *data)
{
    struct feed *feed = job;
    struct feeds *feeds = data;
    struct question_queue *queue = &feed->filling;
    while (feed->replay && (size_t)(queue->end - queue->first) < feeds->batch)
        if (!cursor_feed(&feed->cursor, feed->replay, &feed->block)) {
            replay_finish(feed->replay, feeds->end, feed->cursor.is_whole);
            feed->is_main = feed->replay->is.is_main;
            feed->is_helper = feed->replay->is.is_helper;
            g_clear_pointer(&feed->replay, replay_free);
            g_clear_pointer(&feed->block.data, free);
        }
    g_mutex_lock(&feeds->lock);
    feed->is_filled = true;
    g_cond_signal(&feeds->filled);
    g_mutex_unlock(&feeds->lock);
}

static void order_batch(struct feeds *feeds, struct feed *feed)
{
    feed->filling.end = feed->filling.first;
    feed->is_filled = !feed->replay;
    if (feed->replay && feeds->decoders)
        g_thread_pool_push(feeds->decoders, feed, NULL);
}

static GThreadPool *start_decoders(struct feeds *feeds, const struct recording *recording)
{
    off_t bytes = 0;
    for (size_t i = 0; i < feeds->count; i++)
        bytes += recording->threads[i].events_size;
    if (bytes < BYTES_WORTH_THREADS || parallel_workers() < 2)
        return NULL;
    g_autoptr(GError) error = NULL;
    GThreadPool *decoders =
        g_thread_pool_new(fill, feeds, (int)MIN(feeds->count, parallel_workers()), true, &error);
    if (error)
        g_thread_pool_free(g_steal_pointer(&decoders), true, true);
    return decoders;
}

void feeds_start(struct feeds *feeds, const struct recording *recording, uint64_t end)
{
    size_t count = recording->thread_count;
    *feeds = (struct feeds){.of_thread = g_new0(struct feed, count),
                            .count = count,
                            .batch = MAX(SMALLEST_BATCH, QUESTIONS_IN_FLIGHT / MAX(4, count)),
                            .end = end};
    g_mutex_init(&feeds->lock);
    g_cond_init(&feeds->filled);
    feeds->decoders = start_decoders(feeds, recording);
    for (size_t i = 0; i < count; i++) {
        struct feed *feed = &feeds->of_thread[i];
        feed->filling.grow = feed->taken.grow = grow;
        feed->cursor = (struct cursor){.recording = recording, .thread = &recording->threads[i]};
        feed->replay = cursor_new_replay(&feed->cursor, end);
        feed->replay->slice = feeds->batch;
        feed->replay->hooks =
            (struct hooks){.decoder = &asking_decoder, .questions = &feed->filling};
        order_batch(feeds, feed);
    }
}

bool feeds_take(struct feeds *feeds, size_t thread)
{
    struct feed *feed = &feeds->of_thread[thread];
    if (!feeds->decoders)
        fill(feed, feeds);
    g_mutex_lock(&feeds->lock);
    while (!feed->is_filled)
        g_cond_wait(&feeds->filled, &feeds->lock);
    g_mutex_unlock(&feeds->lock);

    struct question_queue spent = feed->taken;
    feed->taken = feed->filling;
    feed->filling = spent;
    order_batch(feeds, feed);
    if (feed->taken.end != feed->taken.first)
        return true;
    g_free(feed->taken.first);
    g_free(feed->filling.first);
    return false;
}

void feeds_finish(struct feeds *feeds)
{
    if (feeds->decoders)
        g_thread_pool_free(feeds->decoders, false, true);
    g_mutex_clear(&feeds->lock);
    g_cond_clear(&feeds->filled);
    g_free(feeds->of_thread);
}
