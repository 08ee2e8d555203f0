// Sums up the descendants of a task, if they all ran inside it and it waited for them. Recursive
// programs have few tasks of any other kind, so the join sees few of theirs.
#pragma once

#include "join/spool.h"
#include "record/record.h"
#include "replay/kinds.h"

// Beyond these limits, the outer tasks are left to the join.
enum {
    MOST_OPEN_TASKS = 64,
    MOST_CHILDREN = 512,
    MOST_PATH_SITES = 6,
};

struct path_share {
    uint64_t ticks;
    unsigned site;
};

// A task's part of the heaviest path to its end.
struct subpath {
    spool_place reply; // to its start
    uint64_t length;
    uint32_t count;
    struct path_share shares[MOST_PATH_SITES]; // its own first
};

// Where a child's path leaves its parent's.
struct offshoot {
    uint64_t id;
    uint64_t length;
    uint32_t followed;
    bool is_undeferred;
};

struct open_task {
    struct offshoot origin;
    size_t start; // its question's index
    uint64_t length, descendants;
    uint32_t first_waiting, first_followed;
    // Of the children that it has not waited for yet, the one whose path ends last.
    uint64_t heaviest_end;
    uint32_t heaviest_followed;
    struct subpath heaviest;
};

// Three stacks. Only tasks that may still be summed up are on them.
struct subtrees {
    uint32_t open, waiting, followed;
    uint64_t useful;
    struct open_task open_tasks[MOST_OPEN_TASKS];
    struct offshoot waiting_children[MOST_CHILDREN];
    struct subpath followed_children[MOST_CHILDREN]; // those on their parent's path
};

// What can't be summed up in one task, can't be in those around it either.
static inline void subtrees_give_up(struct subtrees *trees)
{
    trees->open = trees->waiting = trees->followed = 0;
}

// NULL if there is none.
static inline struct open_task *subtrees_running(struct subtrees *trees,
                                                 const struct question *question)
{
    if (!trees->open)
        return NULL;
    struct open_task *task = &trees->open_tasks[trees->open - 1];
    task->length += question->useful - trees->useful;
    trees->useful = question->useful;
    return task;
}

static inline void subtrees_create(struct subtrees *trees, const struct question *create)
{
    const struct open_task *parent = subtrees_running(trees, create);
    if (!parent || trees->waiting == MOST_CHILDREN)
        subtrees_give_up(trees);
    else
        trees->waiting_children[trees->waiting++] = (struct offshoot){
            create->subject, parent->length, trees->followed, create->extra & TASK_UNDEFERRED};
}

// A thread takes its own newest task first.
static inline void subtrees_start(struct subtrees *trees, const struct question *start,
                                  size_t index)
{
    const struct open_task *parent = subtrees_running(trees, start);
    if (!parent || trees->waiting == parent->first_waiting || trees->open == MOST_OPEN_TASKS ||
        trees->waiting_children[trees->waiting - 1].id != start->subject ||
        start->subject & ID_TARGET)
        subtrees_give_up(trees);
    if (start->subject & ID_TARGET)
        return;
    struct open_task *task = &trees->open_tasks[trees->open];
    if (trees->open++)
        task->origin = trees->waiting_children[--trees->waiting];
    task->start = index;
    task->length = task->descendants = task->heaviest_end = 0;
    task->first_waiting = trees->waiting;
    task->first_followed = trees->followed;
    trees->useful = start->useful;
}

// Field by field: a wide load of what was just stored in parts would stall.
static inline void subpath_copy(struct subpath *to, const struct subpath *from)
{
    to->reply = from->reply;
    to->length = from->length;
    to->count = from->count;
    for (uint32_t i = 0; i < from->count; i++)
        to->shares[i] = (struct path_share){from->shares[i].ticks, from->shares[i].site};
}

// Returns where the child's path goes, or NULL if it is not needed.
static inline struct subpath *subtrees_follow(struct subtrees *trees, struct open_task *parent,
                                              uint64_t end, uint32_t followed)
{
    if (end <= parent->length)
        return NULL;
    if (followed == MOST_CHILDREN) {
        subtrees_give_up(trees);
        return NULL;
    }
    parent->length = end;
    trees->followed = followed + 1;
    return &trees->followed_children[followed];
}

static inline bool subtrees_has_waited(const struct subtrees *trees, const struct open_task *task)
{
    return trees->waiting == task->first_waiting && task->heaviest_end <= task->length;
}

// A taskgroup ends like a taskwait, if there was nothing to wait for at its begin.
static inline void subtrees_begin_await(struct subtrees *trees, const struct question *begin)
{
    const struct open_task *task = subtrees_running(trees, begin);
    if (task && (begin->extra != KIND_TASKGROUP || !subtrees_has_waited(trees, task)))
        subtrees_give_up(trees);
}

static inline void subtrees_end_await(struct subtrees *trees, const struct question *end)
{
    struct open_task *task = subtrees_running(trees, end);
    if (!task || trees->waiting != task->first_waiting ||
        (end->extra != KIND_TASKWAIT && end->extra != KIND_TASKGROUP)) {
        subtrees_give_up(trees);
        return;
    }
    struct subpath *followed =
        subtrees_follow(trees, task, task->heaviest_end, task->heaviest_followed);
    if (followed)
        subpath_copy(followed, &task->heaviest);
}

// Takes the running task off the stack. Returns where its path goes, or NULL if it is not needed.
static inline struct subpath *subtrees_pop(struct subtrees *trees, const struct open_task *task)
{
    trees->followed = task->first_followed;
    if (--trees->open == 0)
        return NULL;
    struct open_task *parent = &trees->open_tasks[trees->open - 1];
    uint64_t end = task->origin.length + task->length;
    parent->descendants += task->descendants + 1;
    if (task->origin.is_undeferred) {
        // If it didn't run at once, following it could cut off the start of another child's path.
        if (task->origin.followed == trees->followed)
            return subtrees_follow(trees, parent, end, trees->followed);
        subtrees_give_up(trees);
        return NULL;
    }
    if (end <= parent->heaviest_end)
        return NULL;
    parent->heaviest_end = end;
    parent->heaviest_followed = task->origin.followed;
    return &parent->heaviest;
}

static inline void subpath_start(struct subpath *path, const struct question *start,
                                 uint64_t length)
{
    path->reply = start->detail;
    path->length = length;
    path->count = 1;
    path->shares[0] = (struct path_share){length, id_site(start->subject)};
}

struct question *subtrees_end_parent(struct subtrees *trees, struct question *first,
                                     struct question *end, struct spool *replies);

// `end` is the last of the questions from `first` on. Returns where it is afterwards.
static inline struct question *subtrees_end(struct subtrees *trees, struct question *first,
                                            struct question *end, struct spool *replies)
{
    const struct open_task *task = subtrees_running(trees, end);
    if (!task)
        return end;
    if (task->descendants || trees->waiting != task->first_waiting)
        return subtrees_end_parent(trees, first, end, replies);
    struct subpath *path = subtrees_pop(trees, task);
    if (path)
        subpath_start(path, &first[task->start], task->length);
    return end;
}
