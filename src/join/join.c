#include "join/locks.h"
#include "join/portions.h"
#include "support/parallel.h"

enum {
    BYTES_WORTH_THREADS = 256 * 1024,
};

struct joining {
    struct feeds feeds;
    struct roster roster;
    struct spool *replies; // lent by the feeds, for one window
    struct sweep *sweep;
    struct portions portions;
    struct locks *locks[LOCK_TOPICS];
};

// What can take longest goes first, and the portions last, to even out the load.
static void run_job(size_t index, void *data)
{
    struct joining *joining = data;
    if (index == 0) // it has nothing left if it has cut portions
        sweep_run(joining->sweep);
    else if (--index < LOCK_TOPICS)
        locks_sweep(joining->locks[index]);
    else if ((index -= LOCK_TOPICS) < joining->feeds.live_count)
        feeds_fill(&joining->feeds, joining->feeds.live[index]);
    else
        portion_run(&joining->portions.all[index - joining->feeds.live_count]);
}

static void open_window(struct joining *joining)
{
    struct sweep *sweep = joining->sweep;
    // A sweep that cuts has little to do itself, and goes first. Any other runs beside the feeds.
    bool cuts = portions_open_window(&joining->portions, sweep);
    for (size_t i = 0; i < joining->feeds.live_count; i++) {
        struct swept_thread *thread = sweep_thread(sweep, joining->feeds.live[i]);
        struct feed *feed = &joining->feeds.of_thread[thread->index];
        if (!cuts)
            feed_store_replies(feed);
        spool_lend(feed->digest.replies, thread->replies = &joining->replies[i]);
        sweep_offer(sweep, thread, window_first(feed, TOPIC_TEAMS), window_end(feed, TOPIC_TEAMS));
    }
    if (cuts)
        sweep_run(sweep);
    for (int i = 0; i < LOCK_TOPICS; i++)
        locks_open_window(joining->locks[i], &joining->feeds);
}

static void close_window(struct joining *joining)
{
    portions_close_window(&joining->portions, joining->sweep);
    for (size_t i = 0; i < joining->feeds.live_count; i++) {
        struct swept_thread *thread = &joining->sweep->threads[joining->feeds.live[i]];
        thread->replies = &thread->joined->replies[TOPIC_TEAMS];
        spool_take_back(thread->replies, &joining->replies[i]);
    }
}

static void go_through_windows(struct joining *joining, size_t workers)
{
    struct crew *crew = crew_new(workers);
    joining->replies = g_new(struct spool, joining->feeds.count);
    do {
        open_window(joining);
        crew_run(crew, 1 + LOCK_TOPICS + joining->feeds.live_count + joining->portions.count,
                 run_job, joining);
        close_window(joining);
    } while (feeds_next_window(&joining->feeds));
    g_free(joining->replies);
    crew_free(crew);
}

static struct join *join_new(const struct recording *recording, size_t workers)
{
    struct join *join = g_new0(struct join, 1);
    join->thread_count = recording->thread_count;
    join->threads = g_new0(struct joined_thread, join->thread_count);
    spool_files_start(&join->files, recording->results, workers);
    for (size_t i = 0; i < join->thread_count; i++)
        for (int topic = 0; topic < TOPIC_COUNT; topic++)
            join->threads[i].replies[topic].files = &join->files;
    totals_start(join);
    return join;
}

static struct join *join_with(const struct recording *recording, uint64_t end, struct grain grain,
                              size_t workers, bool may_cut)
{
    struct join *join = join_new(recording, workers);
    struct joining joining;
    feeds_start(&joining.feeds, recording, join, end, workers);
    roster_start(&joining.roster, recording, join, grain);
    portions_start(&joining.portions, &joining.feeds, may_cut ? workers : 1);
    joining.sweep = sweep_new(&joining.roster, join);
    for (unsigned i = 0; i < LOCK_TOPICS; i++)
        joining.locks[i] = locks_new(join, TOPIC_FIRST_LOCKS + i);

    go_through_windows(&joining, workers);

    for (unsigned i = 0; i < LOCK_TOPICS; i++)
        locks_finish(joining.locks[i], end);
    sweep_finish(joining.sweep);
    portions_finish(&joining.portions, join);
    roster_finish(&joining.roster);
    feeds_finish(&joining.feeds);
    for (size_t i = 0; i < join->thread_count; i++)
        for (int topic = 0; topic < TOPIC_COUNT; topic++)
            spool_flush(&join->threads[i].replies[topic]);

    // A runtime that lets a task outlast a barrier leaves it on both sides of a cut.
    if (!join->tasks_conflict || !joining.portions.were_cut)
        return join;
    join_free(join);
    return join_with(recording, end, grain, workers, false);
}

struct join *join_threads(const struct recording *recording, uint64_t end, struct grain grain)
{
    uint64_t bytes = recording_event_bytes(recording);
    // Idle workers spin, so it takes hardly more CPUs than the program did.
    size_t workers = MIN(parallel_workers(), recording->thread_count + 1);
    return join_with(recording, end, grain, bytes < BYTES_WORTH_THREADS ? 1 : workers, true);
}

void join_free(struct join *join)
{
    for (size_t i = 0; i < join->thread_count; i++)
        for (int topic = 0; topic < TOPIC_COUNT; topic++)
            spool_free(&join->threads[i].replies[topic]);
    spool_files_close(&join->files);
    totals_free(join);
    g_ptr_array_unref(join->teams);
    g_free(join->threads);
    g_free(join);
}
