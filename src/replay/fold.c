#include "replay/fold.h"

enum {
    TABLES = 6,
};

struct fold_header {
    struct progress progress;
    uint64_t frames;
    uint64_t entries[TABLES];
};
_Static_assert(sizeof(struct fold_header) == 376 && sizeof(struct frame) == 88 &&
                   sizeof(struct row) == 72,
               "part of the format");

#define TABLES_OF(r)                                                                               \
    {&(r)->rows, &(r)->forks, &(r)->arrivals, &(r)->holds, &(r)->counts, &(r)->samples}

off_t fold_save(const struct replay *r, const char *folder, enum recording_file file)
{
    const struct table *tables[TABLES] = TABLES_OF(r);
    struct fold_header header = {r->is, (uint64_t)(r->top - r->frames) + 1, {0}};
    struct iovec parts[2 + TABLES] = {
        {&header, sizeof header},
        {r->frames, header.frames * sizeof *r->frames},
    };
    for (size_t i = 0; i < TABLES; i++) {
        header.entries[i] = tables[i]->count;
        parts[2 + i] = (struct iovec){tables[i]->entries, tables[i]->count * tables[i]->entry_size};
    }
    off_t offset = 0;
    return block_write(folder, file, r->thread, &offset, parts, 2 + TABLES) ? offset : 0;
}

struct input {
    const char *at;
    size_t left;
};

static const char *take(struct input *input, uint64_t count, size_t size)
{
    if (count > input->left / size)
        return NULL;
    const char *taken = input->at;
    input->at += count * size;
    input->left -= count * size;
    return taken;
}

static bool restore_table(struct table *table, struct input *input, uint64_t count)
{
    const char *entry = take(input, count, table->entry_size);
    for (uint32_t i = 0; entry && i < count; i++, entry += table->entry_size) {
        uint64_t key;
        memcpy(&key, entry, sizeof key);
        uint32_t index = table_find(table, key);
        if (index == TABLE_ABSENT)
            index = table_add(table, key);
        if (index != i)
            return false;
        memcpy(table_at(table, index), entry, table->entry_size);
    }
    return entry != NULL;
}

// Every index must be the one that a replay would have put there.
static bool frames_are_sound(const struct replay *r)
{
    uint32_t task = 0, team = 0;
    for (const struct frame *frame = r->frames; frame <= r->top; frame++) {
        uint32_t index = (uint32_t)(frame - r->frames);
        bool member = frame->family == FAMILY_MEMBER;
        if (frame->row >= r->rows.count || frame->kind >= KIND_COUNT ||
            frame->family >= FAMILY_COUNT || frame->activity >= ACTIVITY_COUNT ||
            (frame->family == FAMILY_ROOT) != (index == 0) ||
            (frame->kind == KIND_BARRIER_CLOSING && frame->family != FAMILY_BARRIER) ||
            (frame->flags & FRAME_WORKER && !member) || (member && frame->outer_team != team))
            return false;
        if (member || frame->family == FAMILY_TASK) {
            if (frame->outer_task != task)
                return false;
            task = index;
        }
        if (member && !(frame->flags & FRAME_HIDDEN))
            team = index;
    }
    return r->is.task == task && r->is.team == team;
}

static bool tables_are_sound(const struct replay *r)
{
    for (uint32_t i = 0; i < r->rows.count; i++)
        if (replay_row(r, i)->key >= row_key(KIND_COUNT, 0))
            return false;
    for (uint32_t i = 0; i < r->holds.count; i++)
        if (((const struct hold *)table_at(&r->holds, i))->row >= r->rows.count)
            return false;
    return r->is.newest_hold.row < r->rows.count && r->is.request.site < SITE_LIMIT &&
           r->is.first_fork < r->rows.count && r->is.last_fork < r->rows.count;
}

static bool restore(struct replay *r, struct input *input)
{
    struct fold_header header;
    const char *bytes = take(input, 1, sizeof header);
    if (!bytes)
        return false;
    memcpy(&header, bytes, sizeof header);
    bytes = take(input, header.frames, sizeof *r->frames);
    if (!bytes || header.frames == 0 || !replay_reserve_frames(r, header.frames + 1))
        return false;
    memcpy(r->frames, bytes, header.frames * sizeof *r->frames);
    r->top = r->frames + header.frames - 1;
    r->is = header.progress;
    for (uint32_t i = 0; i < header.frames; i++)
        if (r->frames[i].family == FAMILY_FORK && !(r->frames[i].flags & FRAME_HIDDEN))
            r->idle_fork = i;

    struct table *tables[TABLES] = TABLES_OF(r);
    for (size_t i = 0; i < TABLES; i++)
        if (!restore_table(tables[i], input, header.entries[i]))
            return false;
    return frames_are_sound(r) && tables_are_sound(r);
}

struct replay *fold_restore(uint32_t thread, const void *bytes, size_t size)
{
    struct replay *r = replay_new(thread);
    if (r && restore(r, &(struct input){bytes, size}))
        return r;
    replay_free(r);
    return NULL;
}
