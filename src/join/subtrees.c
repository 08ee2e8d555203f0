#include "join/subtrees.h"

// False if the path would have too many sites.
static bool add_child(struct subpath *path, const struct subpath *child)
{
    path->ticks[0] -= child->length;
    for (uint32_t from = 0; from < child->count; from++) {
        uint32_t to = 0;
        while (to < path->count && path->sites[to] != child->sites[from])
            to++;
        if (to == MOST_PATH_SITES)
            return false;
        if (to == path->count) {
            path->sites[path->count++] = child->sites[from];
            path->ticks[to] = 0;
        }
        path->ticks[to] += child->ticks[from];
    }
    return true;
}

static void start_path(struct subpath *path, const struct question *start, uint64_t length)
{
    path->reply = start->detail;
    path->length = path->ticks[0] = length;
    path->count = 1;
    path->sites[0] = (uint16_t)id_site(start->subject);
}

static struct question *replace_descendants(struct question *start, struct question end,
                                            const struct subpath *path, uint64_t descendants)
{
    struct question *next = start + 1;
    uint64_t beside = end.useful - start->useful - path->length, useful = start->useful + beside;
    *next++ = (struct question){.time = start->time,
                                .useful = start->useful,
                                .subject = descendants,
                                .detail = beside,
                                .type = ASK_DESCENDANTS};
    for (uint32_t i = 1; i < path->count; useful += path->ticks[i++])
        *next++ = (struct question){.time = start->time,
                                    .useful = useful,
                                    .subject = path->ticks[i],
                                    .extra = path->sites[i],
                                    .type = ASK_PATH_SHARE};
    *next = end;
    return next;
}

static void hand_to_parent(struct subtrees *trees, const struct open_task *task,
                           const struct subpath *path)
{
    struct open_task *parent = &trees->open_tasks[trees->open - 1];
    uint64_t end = task->origin.length + task->length;
    parent->descendants += task->descendants + 1;
    if (task->origin.is_undeferred) {
        // If it didn't run at once, following it could cut off the start of another child's path.
        if (task->origin.followed == trees->followed)
            subtrees_follow(trees, parent, end, task->origin.followed, path);
        else
            subtrees_give_up(trees);
    } else if (end > parent->heaviest_end) {
        parent->heaviest_end = end;
        parent->heaviest_followed = task->origin.followed;
        parent->heaviest = *path;
    }
}

struct question *subtrees_end(struct subtrees *trees, struct question *first, struct question *end,
                              struct spool *replies)
{
    const struct open_task *task = subtrees_running(trees, end);
    if (!task)
        return end;
    struct subpath path;
    start_path(&path, &first[task->start], task->length);
    const struct subpath *children = &trees->followed_children[task->first_followed];
    uint32_t count = trees->followed - task->first_followed;
    bool fits = subtrees_has_waited(trees, task);
    for (uint32_t i = 0; fits && i < count; i++)
        fits = add_child(&path, &children[i]);
    if (!fits) {
        subtrees_give_up(trees);
        return end;
    }
    for (uint32_t i = 0; i < count; i++)
        reply_amend(replies, children[i].reply, ASK_TASK_START,
                    (struct reply){.value = ON_PATH_AS_PARENT});
    if (task->descendants)
        end = replace_descendants(&first[task->start], *end, &path, task->descendants);
    trees->followed = task->first_followed;
    if (--trees->open)
        hand_to_parent(trees, task, &path);
    return end;
}
