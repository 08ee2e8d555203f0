#include "join/subtrees.h"

// False if the path would have too many sites.
static bool add_child(struct subpath *path, const struct subpath *child)
{
    path->shares[0].ticks -= child->length;
    for (const struct path_share *from = child->shares; from < child->shares + child->count;
         from++) {
        uint32_t to = 0;
        while (to < path->count && path->shares[to].site != from->site)
            to++;
        if (to == MOST_PATH_SITES)
            return false;
        if (to == path->count)
            path->shares[path->count++] = (struct path_share){0, from->site};
        path->shares[to].ticks += from->ticks;
    }
    return true;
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
    for (uint32_t i = 1; i < path->count; useful += path->shares[i++].ticks)
        *next++ = (struct question){.time = start->time,
                                    .useful = useful,
                                    .subject = path->shares[i].ticks,
                                    .extra = path->shares[i].site,
                                    .type = ASK_PATH_SHARE};
    *next = end;
    return next;
}

struct question *subtrees_end_parent(struct subtrees *trees, struct question *first,
                                     struct question *end, struct spool *replies)
{
    const struct open_task *task = &trees->open_tasks[trees->open - 1];
    struct subpath path;
    subpath_start(&path, &first[task->start], task->length);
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
    struct subpath *kept = subtrees_pop(trees, task);
    if (kept)
        subpath_copy(kept, &path);
    return replace_descendants(&first[task->start], *end, &path, task->descendants);
}
