#include "join/sweep.h"
#include "support/parallel.h"

#include <unistd.h>

enum {
    // All threads together ask about this many questions between two turns of the join.
    QUESTIONS_PER_TURN = 1 << 16,
    FEWEST_PER_THREAD = 256,
};

struct turn {
    struct swept_thread **threads;
    size_t count;
    size_t enough; // questions in a thread's queue
    uint64_t end;
};

static size_t queued(const struct swept_thread *thread)
{
    return (size_t)(thread->end - thread->next);
}

static void enqueue(void *self, const struct question *question, struct reply *reply)
{
    (void)reply;
    struct swept_thread *thread = self;
    if (thread->end == thread->limit) {
        size_t count = queued(thread), capacity = MAX(16, count + count / 2);
        thread->next = thread->questions = g_renew(struct question, thread->questions, capacity);
        thread->end = thread->questions + count;
        thread->limit = thread->questions + capacity;
    }
    *thread->end++ = *question;
}

static void refill(size_t index, void *data)
{
    const struct turn *turn = data;
    struct swept_thread *thread = turn->threads[index];
    size_t count = queued(thread);
    if (count)
        memmove(thread->questions, thread->next, count * sizeof *thread->next);
    thread->next = thread->questions;
    thread->end = thread->questions + count;

    struct block scratch = {0};
    while (thread->replay && queued(thread) < turn->enough)
        if (!cursor_feed(&thread->cursor, thread->replay, &scratch)) {
            replay_finish(thread->replay, turn->end, thread->cursor.is_whole);
            thread->joined->is_main = thread->replay->is.is_main;
            g_clear_pointer(&thread->replay, replay_free);
        }
    free(scratch.data);
}

static void take(struct sweep *sweep, struct swept_thread *thread, const struct question *question)
{
    if (thread->lingers.region)
        regions_stop_lingering(thread,
                               question->type == ASK_RELEASE ? question->earliest : question->time);
    switch (question->type) {
    case ASK_FORK:
        regions_fork(sweep, thread, question);
        break;
    case ASK_TEAM_BEGIN:
        regions_begin(sweep, thread, question);
        break;
    case ASK_BARRIER_END:
        regions_barrier(sweep, thread, question);
        break;
    case ASK_TEAM_END:
        regions_end(sweep, thread, question);
        break;
    case ASK_ACQUIRE:
        locks_acquire(sweep, thread, question);
        break;
    case ASK_RELEASE:
        locks_release(sweep, thread, question);
        break;
    case ASK_DESTROY:
        locks_destroy(sweep, question);
        break;
    default:
        tasks_follow(sweep, thread, question);
    }
}

// A thread with its next question's time and type, in a heap with the earliest on top.
struct head {
    uint64_t time;
    struct swept_thread *thread;
};

static bool is_earlier(struct head a, struct head b)
{
    return a.time != b.time ? a.time < b.time : a.thread->next->type < b.thread->next->type;
}

static void sift_down(struct head *heap, size_t count, size_t at)
{
    struct head sinking = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_earlier(heap[child + 1], heap[child]);
        if (!is_earlier(heap[child], sinking))
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

// Takes questions until a thread that has more to ask runs dry. Returns how many threads are left.
static size_t take_in_order(struct sweep *sweep, struct head *heap, size_t count)
{
    for (size_t at = count / 2; at-- > 0;)
        sift_down(heap, count, at);
    while (count > 0) {
        struct swept_thread *thread = heap->thread;
        take(sweep, thread, thread->next++);
        if (queued(thread)) {
            heap->time = thread->next->time;
        } else if (thread->replay) {
            break;
        } else {
            g_clear_pointer(&thread->questions, g_free);
            *heap = heap[--count];
        }
        if (count > 1)
            sift_down(heap, count, 0);
    }
    return count;
}

static void sweep_through_time(struct sweep *sweep, uint64_t end)
{
    size_t count = sweep->join->thread_count;
    g_autofree struct head *heap = g_new(struct head, count);
    g_autofree struct swept_thread **hungry = g_new(struct swept_thread *, count);
    for (size_t i = 0; i < count; i++)
        heap[i].thread = &sweep->threads[i];
    while (count > 0) {
        struct turn turn = {hungry, 0, MAX(FEWEST_PER_THREAD, QUESTIONS_PER_TURN / count), end};
        for (size_t i = 0; i < count; i++)
            if (heap[i].thread->replay && queued(heap[i].thread) < turn.enough)
                hungry[turn.count++] = heap[i].thread;
        parallel_for(turn.count, refill, &turn);

        size_t asking = 0;
        for (size_t i = 0; i < count; i++)
            if (queued(heap[i].thread))
                heap[asking++] = (struct head){heap[i].thread->next->time, heap[i].thread};
        count = take_in_order(sweep, heap, asking);
    }
}

static void start_threads(struct sweep *sweep, const struct recording *recording, uint64_t end)
{
    size_t count = recording->thread_count;
    sweep->threads = g_new0(struct swept_thread, count);
    sweep->numbers = count ? recording->threads[count - 1].number + 1 : 0;
    sweep->by_number = g_new0(struct swept_thread *, sweep->numbers);
    for (uint32_t i = 0; i < count; i++) {
        const struct recorded_thread *recorded = &recording->threads[i];
        struct swept_thread *thread = sweep->by_number[recorded->number] = &sweep->threads[i];
        thread->index = i;
        thread->cursor = (struct cursor){.recording = recording, .thread = recorded};
        thread->replay = cursor_new_replay(&thread->cursor, end);
        thread->replay->hooks = (struct hooks){.ask = enqueue, .asked = thread};
        thread->joined = &sweep->join->threads[i];
        thread->replies = &thread->joined->replies;
        thread->replies->file = &sweep->join->file;
        thread->memberships = g_array_new(false, false, sizeof(struct membership));
    }
}

struct join *join_threads(const struct recording *recording, uint64_t end)
{
    struct join *join = g_new0(struct join, 1);
    join->thread_count = recording->thread_count;
    join->threads = g_new0(struct joined_thread, join->thread_count);
    join->file = (struct reply_file){.folder = recording->results, .fd = -1};

    struct sweep sweep = {.join = join};
    start_threads(&sweep, recording, end);
    teams_start(&sweep);
    locks_start(&sweep);
    tasks_start(&sweep);
    sweep_through_time(&sweep, end);
    tasks_finish(&sweep);
    locks_finish(&sweep);
    regions_finish(&sweep);

    for (size_t i = 0; i < join->thread_count; i++) {
        g_array_unref(sweep.threads[i].memberships);
        g_free(sweep.threads[i].questions);
    }
    g_hash_table_unref(sweep.teams);
    g_free(sweep.threads);
    g_free(sweep.by_number);
    return join;
}

void join_free(struct join *join)
{
    for (size_t i = 0; i < join->thread_count; i++)
        replies_free(&join->threads[i].replies);
    if (join->file.fd >= 0)
        close(join->file.fd);
    g_ptr_array_unref(join->teams);
    g_free(join->threads);
    g_free(join);
}
