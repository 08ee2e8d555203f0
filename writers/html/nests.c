#include "html/nests.h"

#include "support/tables.h"

enum {
    // Of a deep recursion's frames, only so many at each end are looked at.
    FRAMES_AT_AN_END = 16,
};

static uint32_t number_of_nest(struct table *nests, uint32_t row_key, uint32_t outer)
{
    const char *entry = tables_entry(nests, (uint64_t)outer << 32 | row_key);
    return (uint32_t)((size_t)(entry - nests->entries) / sizeof(uint64_t));
}

struct table nests_new(void)
{
    struct table nests;
    tables_start(&nests, sizeof(uint64_t));
    number_of_nest(&nests, 0, 0);
    return nests;
}

struct nest nests_at(const struct table *nests, uint32_t number)
{
    uint64_t key = table_key(nests, number);
    return (struct nest){(uint32_t)key, (uint32_t)(key >> 32)};
}

// Each row comes once, so that a recursion makes few nests.
static uint32_t enclose(struct table *nests, uint32_t outer, const struct replay *replay,
                        uint32_t row)
{
    uint32_t key = (uint32_t)replay_row(replay, row)->key;
    for (uint32_t known = outer; known; known = nests_at(nests, known).outer)
        if (nests_at(nests, known).row_key == key)
            return outer;
    return key ? number_of_nest(nests, key, outer) : outer;
}

static uint32_t enclose_by_hold(struct table *nests, uint32_t outer, const struct replay *replay,
                                const struct hold *hold)
{
    return hold->lock && !hold->may_have_left ? enclose(nests, outer, replay, hold->row) : outer;
}

uint32_t nests_current(struct table *nests, const struct replay *replay)
{
    uint32_t outer = 0;
    for (const struct frame *frame = replay->frames + 1; frame < replay->top; frame++) {
        if (frame - replay->frames > FRAMES_AT_AN_END && replay->top - frame > FRAMES_AT_AN_END)
            frame = replay->top - FRAMES_AT_AN_END;
        outer = enclose(nests, outer, replay, frame->row);
    }
    for (uint32_t i = 0; i < replay->holds.count && i < MOST_OLDER_HOLDS; i++)
        outer = enclose_by_hold(nests, outer, replay, table_at(&replay->holds, i));
    outer = enclose_by_hold(nests, outer, replay, &replay->is.newest_hold);
    return number_of_nest(nests, (uint32_t)replay_row(replay, replay->top->row)->key, outer);
}
