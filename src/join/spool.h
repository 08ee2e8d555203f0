// An append-only sequence of small items. All but the newest lie in a temporary file, so that
// memory doesn't grow with the run.
#pragma once

#include "replay/hooks.h"

#include <glib.h>
#include <stdatomic.h>
#include <string.h>

enum {
    SPOOL_CHUNK_BYTES = 64 * 1024,
    SPOOL_LARGEST_ITEM = 32,
};

// Shared by any number of spools.
struct spool_file {
    const char *folder;
    int fd; // -1 until it is needed
    off_t size;
    _Atomic int error; // once set, items read back as zeros
};

// Start with only `file` set.
struct spool {
    struct spool_file *file;
    off_t *chunk_offsets;
    uint64_t chunks;
    char *newest;
    uint32_t used, capacity;
    char *older; // a chunk that was brought back
    uint64_t older_chunk;
    bool older_has_changed;
};

typedef uint64_t spool_place;

void spool_free(struct spool *spool);
void spool_make_room(struct spool *spool);
void spool_bring_back(struct spool *spool, uint64_t chunk);
// Call after the last change, before reading.
void spool_flush(struct spool *spool);

// Returns where to put the item.
static inline char *spool_add(struct spool *spool, unsigned size, spool_place *place)
{
    if (G_UNLIKELY(spool->used + SPOOL_LARGEST_ITEM > spool->capacity))
        spool_make_room(spool);
    *place = spool->chunks * SPOOL_CHUNK_BYTES + spool->used;
    spool->used += size;
    return spool->newest + spool->used - size;
}

// Valid until the spool is next used.
static inline char *spool_at(struct spool *spool, spool_place place, bool will_change)
{
    uint64_t chunk = place / SPOOL_CHUNK_BYTES;
    if (chunk == spool->chunks)
        return spool->newest + place % SPOOL_CHUNK_BYTES;
    if (!spool->older || spool->older_chunk != chunk)
        spool_bring_back(spool, chunk);
    spool->older_has_changed |= will_change;
    return spool->older + place % SPOOL_CHUNK_BYTES;
}

// Hands a spool of replies to a replay. Free `buffer` afterwards.
struct spool_reader {
    struct reply_source source;
    const struct spool *spool;
    uint64_t next_chunk;
    char *buffer;
};

struct spool_reader spool_read(const struct spool *spool);
