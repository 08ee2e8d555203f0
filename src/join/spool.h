// An append-only sequence of small items. The older ones lie in a temporary file, so that memory
// doesn't grow with the run.
#pragma once

#include "replay/hooks.h"

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum {
    SPOOL_CHUNK_BYTES = 32 * 1024,
    SPOOL_LARGEST_ITEM = 32,
    MOST_SPOOL_FILES = 16,
};

// Shared by any number of spools. There are several files, as one takes only one write at a time.
struct spool_files {
    const char *folder;
    size_t count;
    pthread_mutex_t lock; // ThreadSanitizer doesn't see GLib's
    size_t spools;
    int fds[MOST_SPOOL_FILES]; // -1 until it is needed
    off_t sizes[MOST_SPOOL_FILES];
    _Atomic int error; // once set, items read back as zeros
};

struct spool_chunk {
    char *bytes; // NULL once it is in the file
    off_t offset;
};

// Start with only the first two set.
struct spool {
    struct spool_files *files;
    bool is_stored_by_hand; // with spool_store(); otherwise each chunk as soon as it is full
    size_t file;
    struct spool_chunk *chunks; // the full ones
    GSList *former_chunks;      // smaller arrays, which a loan may still use
    uint64_t count, stored;
    char *newest;
    uint32_t used, capacity;
    char *older; // a chunk that was brought back
    uint64_t older_chunk;
    bool older_has_changed;
    char apart[48]; // other CPUs add to its neighbours
};

typedef uint64_t spool_place;

void spool_files_start(struct spool_files *files, const char *folder, size_t writers);
void spool_files_close(struct spool_files *files);

void spool_free(struct spool *spool);
void spool_make_room(struct spool *spool);
// Moves the full chunks before `place` to the file.
void spool_store(struct spool *spool, spool_place place);
// Makes `loan` a copy through which items can be changed while the owner adds more. The owner must
// not store those meanwhile, and only one borrower may touch any that are stored.
void spool_lend(struct spool *spool, struct spool *loan);
void spool_take_back(struct spool *spool, const struct spool *loan);
void spool_bring_back(struct spool *spool, uint64_t chunk);
// Call after the last change, before reading.
void spool_flush(struct spool *spool);

static inline spool_place spool_end(const struct spool *spool)
{
    return spool->count * SPOOL_CHUNK_BYTES + spool->used;
}

// Returns where to put the item.
static inline char *spool_add(struct spool *spool, unsigned size, spool_place *place)
{
    if (G_UNLIKELY(spool->used + SPOOL_LARGEST_ITEM > spool->capacity))
        spool_make_room(spool);
    *place = spool_end(spool);
    spool->used += size;
    return spool->newest + spool->used - size;
}

// Valid until the spool is next used.
static inline char *spool_at(struct spool *spool, spool_place place, bool will_change)
{
    uint64_t chunk = place / SPOOL_CHUNK_BYTES;
    if (chunk >= spool->stored)
        return (chunk == spool->count ? spool->newest : spool->chunks[chunk].bytes) +
               place % SPOOL_CHUNK_BYTES;
    if (!spool->older || spool->older_chunk != chunk)
        spool_bring_back(spool, chunk);
    spool->older_has_changed |= will_change;
    return spool->older + place % SPOOL_CHUNK_BYTES;
}

static inline spool_place reply_add(struct spool *replies, enum question_type type,
                                    struct reply reply)
{
    spool_place place;
    reply_encode(spool_add(replies, reply_size(type), &place), type, reply);
    return place;
}

static inline void reply_amend(struct spool *replies, spool_place place, enum question_type type,
                               struct reply reply)
{
    reply_encode(spool_at(replies, place, true), type, reply);
}

// Hands a spool of replies to a replay. Free `buffer` afterwards.
struct spool_reader {
    struct reply_source source;
    const struct spool *spool;
    uint64_t next_chunk;
    char *buffer;
};

struct spool_reader spool_read(const struct spool *spool);
