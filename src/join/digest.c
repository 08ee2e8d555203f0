#include "join/digest.h"

static inline void add_mark(struct marks *marks, size_t index, uint32_t series)
{
    if (G_UNLIKELY(marks->count == marks->capacity))
        marks->first = g_renew(struct mark, marks->first, marks->capacity += marks->capacity + 16);
    marks->first[marks->count++] = (struct mark){(uint32_t)index, series};
}

uint32_t marks_up_to(const struct marks *marks, size_t index)
{
    uint32_t low = 0, high = marks->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (marks->first[middle].index <= index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void drop_marks(struct marks *marks, size_t questions)
{
    uint32_t dropped = marks_up_to(marks, questions);
    marks->count -= dropped;
    for (uint32_t i = 0; i < marks->count; i++) {
        marks->first[i] = marks->first[dropped + i];
        marks->first[i].index -= (uint32_t)questions;
    }
}

static inline void await_reply(struct digest *digest, struct question *question,
                               enum question_type type)
{
    question->detail = reply_add(digest->replies, type, (struct reply){0});
}

// So that the pass stays in registers.
#define INLINED static inline __attribute__((always_inline))

// The questions are moved up as others are summed up.
struct pass {
    struct digest *digest;
    struct subtrees *trees;
    struct question *first, *kept;
    const struct question *next;
    uint32_t depth;
};

INLINED struct question *keep_next(struct pass *pass)
{
    if (pass->kept != pass->next)
        *pass->kept = *pass->next;
    pass->next++;
    return pass->kept++;
}

INLINED void mark_here(const struct pass *pass, struct marks *marks)
{
    add_mark(marks, (size_t)(pass->kept - pass->first), pass->digest->series);
}

INLINED void take_own_business(const struct pass *pass)
{
    if (G_UNLIKELY(pass->depth == 0))
        mark_here(pass, &pass->digest->own_business);
}

INLINED void take_task_end(struct pass *pass, struct question *end)
{
    pass->kept = subtrees_end(pass->trees, pass->first, end, pass->digest->replies) + 1;
    pass->depth--;
    take_own_business(pass);
}

INLINED void take_task_start(struct pass *pass, struct question *start)
{
    await_reply(pass->digest, start, ASK_TASK_START);
    subtrees_start(pass->trees, start, (size_t)(start - pass->first));
    take_own_business(pass);
    pass->depth++;
}

INLINED void take_await(struct pass *pass, const struct question *question)
{
    struct digest *digest = pass->digest;
    if (question->type == ASK_AWAIT_BEGIN)
        subtrees_begin_await(pass->trees, question);
    else
        subtrees_end_await(pass->trees, question);
    take_own_business(pass);
    if (G_LIKELY(question->extra != KIND_TASKGROUP) || pass->depth != 1)
        return;
    if (question->type == ASK_AWAIT_BEGIN)
        digest->open_groups++;
    else if (digest->open_groups)
        digest->open_groups--;
}

// None of these can be summed up.
INLINED void take_other(struct pass *pass, struct question *question)
{
    struct digest *digest = pass->digest;
    subtrees_give_up(pass->trees);
    if (question->type == ASK_BARRIER_END && pass->depth == 1 && !digest->open_groups) {
        mark_here(pass, &digest->stretch_ends);
    } else if (question->type == ASK_TEAM_BEGIN) {
        await_reply(digest, question, ASK_TEAM_BEGIN);
        if (pass->depth++ == 0)
            digest->open_groups = 0;
        digest->series++;
    } else if (question->type == ASK_TEAM_END) {
        digest->series++;
        if (--pass->depth == 0)
            mark_here(pass, &digest->stretch_ends);
    } else if (question->type == ASK_BARRIER_END || question->type == ASK_BARRIERS_SKIPPED) {
        digest->series++;
    } else if (question->type == ASK_TASK_SUSPEND) {
        await_reply(digest, question, ASK_TASK_SUSPEND);
        pass->depth--;
        take_own_business(pass);
    } else if (question->type == ASK_TASK_RESUME) {
        take_own_business(pass);
        pass->depth++;
    } else if (question->type == ASK_DEPENDENCE || question->type == ASK_TASK_FULFIL ||
               question->type == ASK_THREAD_END) {
        take_own_business(pass);
    }
    question->ends_outside = pass->depth == 0 && question->type != ASK_FORK;
}

void digest_add(struct digest *digest, struct question_queue *queue, size_t from,
                struct subtrees *trees)
{
    struct question *next = queue->first + from, *end = queue->end;
    struct pass pass = {digest, trees, queue->first, next, next, digest->depth};
    while (pass.next < end) {
        unsigned type = pass.next->type;
        struct question *question = keep_next(&pass);
        if (type == ASK_TASK_CREATE) {
            subtrees_create(trees, question);
            take_own_business(&pass);
        } else if (type == ASK_TASK_START) {
            take_task_start(&pass, question);
            if (pass.next < end && pass.next->type == ASK_TASK_END)
                take_task_end(&pass, keep_next(&pass));
        } else if (type == ASK_TASK_END) {
            take_task_end(&pass, question);
        } else if (type == ASK_AWAIT_END || type == ASK_AWAIT_BEGIN) {
            take_await(&pass, question);
        } else {
            take_other(&pass, question);
        }
    }
    digest->depth = pass.depth;
    queue->end = pass.kept;
}

void digest_drop(struct digest *digest, size_t count)
{
    drop_marks(&digest->stretch_ends, count);
    drop_marks(&digest->own_business, count);
}

void digest_store(struct digest *digest, const struct question_queue *queue, size_t busy)
{
    if (digest->replies->stored == digest->replies->count)
        return;
    const struct question *question = queue->first + busy;
    while (question < queue->end && !reply_size(question->type))
        question++;
    spool_store(digest->replies,
                question < queue->end ? question->detail : spool_end(digest->replies));
}

void digest_free(struct digest *digest)
{
    g_free(digest->stretch_ends.first);
    g_free(digest->own_business.first);
}
