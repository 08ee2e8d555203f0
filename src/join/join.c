#include "join/feed.h"
#include "join/sweep.h"

#include <unistd.h>

enum {
    FIRST_SCOPES = 8,
};

static inline void take_next(struct sweep *sweep, struct swept_thread *thread)
{
    static question_handler *const handlers[] = {
        [ASK_FORK] = regions_fork,
        [ASK_TEAM_BEGIN] = regions_begin,
        [ASK_TASK_CREATE] = tasks_create,
        [ASK_DEPENDENCE] = tasks_depend,
        [ASK_TASK_SUSPEND] = tasks_suspend,
        [ASK_TASK_START] = tasks_start,
        [ASK_TASK_RESUME] = tasks_resume,
        [ASK_TASK_END] = tasks_end,
        [ASK_AWAIT_BEGIN] = tasks_begin_await,
        [ASK_AWAIT_END] = tasks_end_await,
        [ASK_RELEASE] = locks_release,
        [ASK_REQUEST] = locks_request,
        [ASK_ACQUIRE] = locks_acquire,
        [ASK_DESTROY] = locks_destroy,
        [ASK_CHUNK] = chunks_add,
        [ASK_PART] = stretches_part,
        [ASK_BARRIER_END] = stretches_barrier,
        [ASK_BARRIERS_SKIPPED] = stretches_skip,
        [ASK_TEAM_END] = regions_end,
        [ASK_THREAD_END] = stretches_end_thread,
    };
    const struct question *question = thread->next++;
    __builtin_prefetch(question + 16); // they were written on another CPU
    if (thread->lingers.region && question->type != ASK_THREAD_END)
        regions_stop_lingering(thread,
                               question->type == ASK_RELEASE ? question->detail : question->time);
    // Locks leave the scope as it is, so the next question can bring their work along.
    if (question->type < ASK_RELEASE || question->type > ASK_DESTROY) {
        scope_add_work(thread->scope, question->useful - thread->joined->work);
        thread->joined->work = question->useful;
    }
    handlers[question->type](sweep, thread, question);
}

// A thread with its next question's time, in a heap with the earliest on top.
struct head {
    uint64_t time;
    struct swept_thread *thread;
};

static bool is_earlier(struct head a, struct head b)
{
    if (G_LIKELY(a.time != b.time))
        return a.time < b.time;
    return a.thread->put_off != b.thread->put_off ? a.thread->put_off < b.thread->put_off
                                                  : a.thread->next->type < b.thread->next->type;
}

// On a coarse clock, what a question depends on can have the same time and be further down another
// thread's queue. It is put off for as long as the others get somewhere.
static bool put_off(struct sweep *sweep, const struct head *heap, size_t count, uint64_t turn)
{
    struct swept_thread *thread = heap->thread;
    bool is_tie =
        (count > 1 && heap[1].time == heap->time) || (count > 2 && heap[2].time == heap->time);
    bool waits =
        is_tie && thread->put_off != turn &&
        (thread->next->type == ASK_TEAM_BEGIN ? regions_is_early(sweep, thread, thread->next)
                                              : tasks_is_early(sweep, thread->next));
    thread->put_off = waits ? turn : 0;
    return waits;
}

// Such a question can be taken ahead of its time. One thread's questions in a row are much easier
// on the branch predictor than all threads' in turn.
static bool needs_no_other_thread(const struct swept_thread *thread)
{
    const struct question *question = thread->next;
    const struct strand *strand = thread->scope->strand;
    switch (question->type) {
    case ASK_TEAM_BEGIN:
        return question->extra == 0;
    case ASK_TEAM_END:
        return thread->scope->is_worker;
    case ASK_FORK:
    case ASK_TASK_CREATE:
    case ASK_TASK_END:
    case ASK_PART:
    case ASK_CHUNK:
        return true;
    case ASK_TASK_START:
        return id_thread(question->subject) == thread->number && !thread->has_dependences;
    case ASK_AWAIT_END:
        return question->extra == KIND_TASKWAIT && strand && !strand_has_children(strand);
    default:
        return false;
    }
}

static inline void sift_down(struct head *heap, size_t count, size_t at, struct head sinking)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_earlier(heap[child + 1], heap[child]);
        if (!is_earlier(heap[child], sinking))
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

static bool take_batch(struct feeds *feeds, struct swept_thread *thread)
{
    const struct feed *feed = &feeds->of_thread[thread->index];
    if (!feeds_take(feeds, thread->index)) {
        thread->joined->is_main = feed->is_main;
        thread->joined->is_helper = feed->is_helper;
        return false;
    }
    thread->next = feed->taken.first;
    thread->end = feed->taken.end;
    return true;
}

static void order_heap(struct head *heap, size_t count)
{
    for (size_t at = 0; at < count; at++)
        heap[at].time = heap[at].thread->next->time;
    for (size_t at = count / 2; at-- > 0;)
        sift_down(heap, count, at, heap[at]);
}

// Whether all members are in one stretch, and have nothing but their own work before its barrier.
// Each then still has a question left.
static bool only_meet_again(const struct region *region)
{
    for (const struct member *member = region->members; member < region->members + region->count;
         member++) {
        const struct swept_thread *thread = member->thread;
        const struct question *question = thread->next;
        while (question < thread->end && question->type == ASK_PART)
            question++;
        if (thread->end - question < 2 || question->type != ASK_BARRIER_END ||
            thread->scope->region != region || member->stretch != region->first_open)
            return false;
    }
    return true;
}

// Takes such stretches member by member, in no order of time. False if there was none.
static bool take_plain_stretches(struct sweep *sweep, const struct region *region)
{
    bool has_taken = false;
    for (; only_meet_again(region); has_taken = true)
        for (uint32_t slot = 0; slot < region->count; slot++) {
            struct swept_thread *thread = region->members[slot].thread;
            do
                take_next(sweep, thread);
            while (thread->next[-1].type == ASK_PART);
        }
    return has_taken;
}

static void sweep_through_time(struct sweep *sweep, struct feeds *feeds)
{
    size_t count = 0;
    g_autofree struct head *heap = g_new(struct head, feeds->count);
    for (struct swept_thread *thread = sweep->threads; thread < sweep->threads + feeds->count;
         thread++)
        if (take_batch(feeds, thread))
            heap[count++] = (struct head){thread->next->time, thread};
    order_heap(heap, count);
    for (uint64_t turn = 1; count > 0; turn++) {
        while (G_UNLIKELY(put_off(sweep, heap, count, turn)))
            sift_down(heap, count, 0, *heap);
        struct swept_thread *thread = heap->thread;
        const struct region *met =
            thread->next->type == ASK_BARRIER_END ? thread->scope->region : NULL;
        do
            take_next(sweep, thread);
        while (thread->next < thread->end && needs_no_other_thread(thread));
        bool has_more = thread->next < thread->end || take_batch(feeds, thread);
        count -= !has_more;
        sift_down(heap, count, 0,
                  has_more ? (struct head){thread->next->time, thread} : heap[count]);
        // Ordering the heap anew must not cost more than the team has saved.
        if (met && 4 * (size_t)met->count >= count && take_plain_stretches(sweep, met))
            order_heap(heap, count);
    }
}

static void start_threads(struct sweep *sweep, const struct recording *recording)
{
    size_t count = recording->thread_count;
    sweep->threads = g_new0(struct swept_thread, count);
    sweep->numbers = count ? recording->threads[count - 1].number + 1 : 0;
    sweep->by_number = g_new0(struct swept_thread *, sweep->numbers);
    for (uint32_t i = 0; i < count; i++) {
        struct swept_thread *thread = &sweep->threads[i];
        sweep->by_number[recording->threads[i].number] = thread;
        thread->index = i;
        thread->number = recording->threads[i].number;
        thread->joined = &sweep->join->threads[i];
        thread->joined->replies.file = &sweep->join->file;
        thread->scope = thread->scopes = g_new0(struct scope, FIRST_SCOPES);
        thread->scopes_end = thread->scopes + FIRST_SCOPES;
        thread->scope->strand = strand_new(&sweep->graph, NULL);
    }
}

static struct join *join_new(const struct recording *recording)
{
    struct join *join = g_new0(struct join, 1);
    join->thread_count = recording->thread_count;
    join->threads = g_new0(struct joined_thread, join->thread_count);
    join->file = (struct spool_file){.folder = recording->results, .fd = -1};
    tables_start(&join->losses, sizeof(struct loss));
    tables_start(&join->lock_blame, sizeof(struct keyed_ticks));
    tables_start(&join->path_rows, sizeof(struct keyed_ticks));
    tables_start(&join->regions, sizeof(struct region_totals));
    tables_start(&join->loops, sizeof(struct loop_costs));
    return join;
}

struct join *join_threads(const struct recording *recording, uint64_t end, struct grain grain)
{
    struct feeds feeds;
    feeds_start(&feeds, recording, end);
    struct join *join = join_new(recording);
    struct sweep sweep = {.join = join, .graph.paths.steps.file = &join->file, .grain = grain};
    start_threads(&sweep, recording);
    teams_start(&sweep);
    locks_start(&sweep);
    tasks_prepare(&sweep);
    sweep_through_time(&sweep, &feeds);
    feeds_finish(&feeds);
    tasks_finish(&sweep);
    locks_finish(&sweep, end);
    regions_finish(&sweep);

    for (size_t i = 0; i < join->thread_count; i++) {
        spool_flush(&join->threads[i].replies);
        strand_free(&sweep.graph, sweep.threads[i].scopes->strand);
        g_free(sweep.threads[i].scopes);
    }
    graph_free(&sweep.graph);
    g_hash_table_unref(sweep.teams);
    g_free(sweep.threads);
    g_free(sweep.by_number);
    return join;
}

void join_free(struct join *join)
{
    for (size_t i = 0; i < join->thread_count; i++)
        spool_free(&join->threads[i].replies);
    if (join->file.fd >= 0)
        close(join->file.fd);
    table_free(&join->losses);
    table_free(&join->lock_blame);
    table_free(&join->path_rows);
    table_free(&join->regions);
    table_free(&join->loops);
    g_ptr_array_unref(join->teams);
    g_free(join->threads);
    g_free(join);
}
