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

static inline void note_task_question(struct digest *digest, size_t index)
{
    if (G_UNLIKELY(digest->depth == 0))
        add_mark(&digest->own_business, index + 1, 0);
}

// Returns where the question is afterwards.
static inline struct question *take_task_question(struct digest *digest, struct subtrees *trees,
                                                  struct question *first, struct question *question)
{
    switch (question->type) {
    case ASK_TASK_CREATE:
        subtrees_create(trees, question);
        break;
    case ASK_TASK_START:
        await_reply(digest, question, ASK_TASK_START);
        subtrees_start(trees, question, (size_t)(question - first));
        note_task_question(digest, (size_t)(question - first));
        digest->depth++;
        break;
    case ASK_TASK_END:
        question = subtrees_end(trees, first, question, digest->replies);
        digest->depth--;
        break;
    case ASK_AWAIT_BEGIN:
        subtrees_begin_await(trees, question);
        digest->open_groups += digest->depth == 1 && question->extra == KIND_TASKGROUP;
        break;
    case ASK_AWAIT_END:
        subtrees_end_await(trees, question);
        if (G_UNLIKELY(digest->open_groups))
            digest->open_groups -= digest->depth == 1 && question->extra == KIND_TASKGROUP;
        break;
    case ASK_TASK_SUSPEND:
        await_reply(digest, question, ASK_TASK_SUSPEND);
        subtrees_give_up(trees);
        digest->depth--;
        break;
    case ASK_TASK_RESUME:
        subtrees_give_up(trees);
        note_task_question(digest, (size_t)(question - first));
        digest->depth++;
        break;
    default:
        subtrees_give_up(trees);
    }
    note_task_question(digest, (size_t)(question - first));
    return question;
}

static inline void take_team_question(struct digest *digest, struct question *question,
                                      size_t index)
{
    if (question->type == ASK_BARRIER_END && digest->depth == 1 && !digest->open_groups) {
        add_mark(&digest->barriers, index + 1, digest->series);
    } else if (question->type == ASK_TEAM_BEGIN) {
        await_reply(digest, question, ASK_TEAM_BEGIN);
        digest->open_groups *= digest->depth++ > 0;
        digest->series++;
    } else if (question->type == ASK_TEAM_END) {
        digest->depth--;
    } else if (question->type == ASK_THREAD_END) {
        add_mark(&digest->own_business, index + 1, 0);
    } else {
        digest->series +=
            question->type == ASK_BARRIER_END || question->type == ASK_BARRIERS_SKIPPED;
    }
}

void digest_add(struct digest *digest, struct question_queue *queue, size_t from,
                struct subtrees *trees)
{
    struct question *first = queue->first, *kept = first + from;
    for (const struct question *question = kept, *end = queue->end; question < end;
         question++, kept++) {
        if (kept != question)
            *kept = *question;
        if (kept->type >= ASK_TASK_CREATE && kept->type <= ASK_AWAIT_END) {
            kept = take_task_question(digest, trees, first, kept);
        } else {
            subtrees_give_up(trees);
            take_team_question(digest, kept, (size_t)(kept - first));
        }
        kept->ends_outside = digest->depth == 0 && kept->type != ASK_FORK;
    }
    queue->end = kept;
}

void digest_drop(struct digest *digest, const struct question_queue *queue, size_t busy,
                 size_t count)
{
    drop_marks(&digest->barriers, count);
    drop_marks(&digest->own_business, count);
    const struct question *question = queue->first + busy;
    while (question < queue->end && !reply_size(question->type))
        question++;
    spool_store(digest->replies,
                question < queue->end ? question->detail : spool_end(digest->replies));
}

void digest_free(struct digest *digest)
{
    g_free(digest->barriers.first);
    g_free(digest->own_business.first);
}
