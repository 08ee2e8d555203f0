#include "replay/replay.h"

#define REPLAY_MODE MODE_FOLD
#include "replay/decode.h"

#include <stdlib.h>

enum {
    FIRST_FRAMES = 16,
};

bool replay_reserve_frames(struct replay *r, size_t count)
{
    size_t old_count = r->frames ? (size_t)(r->frames_end - r->frames) : 0;
    size_t top = r->frames ? depth(r) : 0;
    if (count <= old_count)
        return true;
    struct frame *frames = reallocarray(r->frames, count, sizeof *frames);
    if (!frames)
        return false;
    // A frame sets only the fields that it needs, and the rest is saved with it.
    memset(frames + old_count, 0, (count - old_count) * sizeof *frames);
    r->frames = frames;
    r->top = frames + top;
    r->frames_end = frames + count;
    return true;
}

struct replay *replay_new(uint32_t thread)
{
    struct replay *r = calloc(1, sizeof *r);
    if (!r)
        return NULL;
    r->thread = thread;
    r->slice = SIZE_MAX;
    r->until = UINT64_MAX;
    // Row 0 is for the frames that have none of their own.
    if (replay_reserve_frames(r, FIRST_FRAMES) && table_init(&r->rows, sizeof(struct row)) &&
        table_init(&r->forks, sizeof(struct span_sum)) &&
        table_init(&r->arrivals, sizeof(struct span_sum)) &&
        table_init(&r->holds, sizeof(struct hold)) &&
        table_init(&r->counts, sizeof(struct count)) &&
        table_init(&r->samples, sizeof(struct sampled)) &&
        table_add(&r->rows, row_key(KIND_NONE, SITE_NONE)) == 0)
        return r;
    replay_free(r);
    return NULL;
}

void replay_free(struct replay *r)
{
    if (!r)
        return;
    table_free(&r->rows);
    table_free(&r->forks);
    table_free(&r->arrivals);
    table_free(&r->holds);
    table_free(&r->counts);
    table_free(&r->samples);
    free(r->frames);
    free(r);
}

static const struct decoder *decoder_of(const struct replay *r)
{
    static const struct decoder folding = {decode_all, close_all};
    return r->hooks.decoder ? r->hooks.decoder : &folding;
}

enum replay_status replay_feed(struct replay *r, uint64_t position, const word *words, size_t count)
{
    if (position > r->is.position)
        return REPLAY_DAMAGED;
    uint64_t repeated = r->is.position - position;
    if (repeated >= count)
        return REPLAY_FED;
    r->is.position = position + count;
    if (setjmp(r->out_of_memory))
        return REPLAY_OUT_OF_MEMORY;
    return decoder_of(r)->decode(r, words + repeated, words + count);
}

enum replay_status replay_feed_block(struct replay *r, const struct block *block)
{
    const block_position *position = block->data;
    if (block->size < sizeof *position)
        return REPLAY_DAMAGED;
    return replay_feed(r, *position, (const word *)(position + 1),
                       (block->size - sizeof *position) / sizeof(word));
}

enum replay_status replay_feed_ring(struct replay *r, const struct ring *ring)
{
    return replay_feed(r, ring->tail, ring->words, ring_used(ring));
}

bool replay_awaits_lock(const struct replay *r, enum kind *kind)
{
    *kind = kind_of_mutex(r->is.request.type);
    return r->is.request.at && r->is.request.at == r->is.events && !is_try(r->is.request.type);
}

bool replay_has_constructs(const struct replay *r)
{
    for (uint32_t i = 0; i < r->rows.count; i++) {
        enum kind kind = row_kind(replay_row(r, i)->key);
        if (kind != KIND_NONE && kind != KIND_USER && kind != KIND_TOOL)
            return true;
    }
    return false;
}

void replay_finish(struct replay *r, uint64_t end, bool is_whole)
{
    if (!setjmp(r->out_of_memory))
        decoder_of(r)->finish(r, end, is_whole);
}
