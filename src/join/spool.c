#include "join/spool.h"

#include "record/files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    FIRST_CAPACITY = 256,
};

void spool_files_start(struct spool_files *files, const char *folder, size_t writers)
{
    *files = (struct spool_files){.folder = folder, .count = MIN(writers, MOST_SPOOL_FILES)};
    pthread_mutex_init(&files->lock, NULL);
    memset(files->fds, -1, sizeof files->fds);
}

void spool_files_close(struct spool_files *files)
{
    for (size_t i = 0; i < files->count; i++)
        if (files->fds[i] >= 0)
            close(files->fds[i]);
    pthread_mutex_destroy(&files->lock);
}

void spool_free(struct spool *spool)
{
    for (uint64_t i = spool->stored; i < spool->count; i++)
        g_free(spool->chunks[i].bytes);
    g_free(spool->chunks);
    g_slist_free_full(spool->former_chunks, g_free);
    g_free(spool->newest);
    g_free(spool->older);
}

static void open_file(struct spool_files *files, size_t file)
{
    g_autofree char *path = g_build_filename(files->folder, ".spool-XXXXXX", NULL);
    if ((files->fds[file] = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600)) < 0)
        files->error = errno;
    else
        unlink(path);
}

static off_t claim_room(struct spool *spool)
{
    struct spool_files *files = spool->files;
    pthread_mutex_lock(&files->lock);
    if (!spool->stored)
        spool->file = files->spools++ % files->count;
    if (files->fds[spool->file] < 0 && !files->error)
        open_file(files, spool->file);
    off_t offset = files->sizes[spool->file];
    files->sizes[spool->file] += SPOOL_CHUNK_BYTES;
    pthread_mutex_unlock(&files->lock);
    return offset;
}

static void write_chunk(const struct spool *spool, uint64_t chunk, const char *bytes)
{
    struct spool_files *files = spool->files;
    if (files->error)
        return;
    off_t offset = spool->chunks[chunk].offset;
    ssize_t written = pwrite(files->fds[spool->file], bytes, SPOOL_CHUNK_BYTES, offset);
    if (written != SPOOL_CHUNK_BYTES)
        files->error = written >= 0 && file_size_allowed((uint64_t)offset + SPOOL_CHUNK_BYTES)
                           ? ENOSPC
                           : errno;
}

static char *read_chunk(const struct spool *spool, uint64_t chunk, char *buffer)
{
    struct spool_files *files = spool->files;
    buffer = buffer ? buffer : g_malloc(SPOOL_CHUNK_BYTES);
    if (!files->error && pread(files->fds[spool->file], buffer, SPOOL_CHUNK_BYTES,
                               spool->chunks[chunk].offset) != SPOOL_CHUNK_BYTES)
        files->error = EIO;
    if (files->error)
        memset(buffer, 0, SPOOL_CHUNK_BYTES);
    return buffer;
}

void spool_store(struct spool *spool, spool_place place)
{
    for (; spool->stored < place / SPOOL_CHUNK_BYTES; spool->stored++) {
        struct spool_chunk *chunk = &spool->chunks[spool->stored];
        chunk->offset = claim_room(spool);
        write_chunk(spool, spool->stored, chunk->bytes);
        g_clear_pointer(&chunk->bytes, g_free);
    }
}

static void grow_newest(struct spool *spool, uint32_t capacity)
{
    spool->newest = g_realloc(spool->newest, spool->capacity = capacity);
}

static void grow_chunks(struct spool *spool)
{
    struct spool_chunk *former = spool->chunks;
    spool->chunks = g_new(struct spool_chunk, 2 * spool->count + 1);
    for (uint64_t i = 0; i < spool->count; i++)
        spool->chunks[i] = former[i];
    spool->former_chunks = g_slist_prepend(spool->former_chunks, former);
}

void spool_lend(struct spool *spool, struct spool *loan)
{
    if (spool->used && spool->capacity < SPOOL_CHUNK_BYTES)
        grow_newest(spool, SPOOL_CHUNK_BYTES);
    *loan = *spool;
}

void spool_take_back(struct spool *spool, const struct spool *loan)
{
    spool->older = loan->older;
    spool->older_chunk = loan->older_chunk;
    spool->older_has_changed = loan->older_has_changed;
}

void spool_make_room(struct spool *spool)
{
    if (spool->capacity < SPOOL_CHUNK_BYTES) {
        grow_newest(spool, MAX(FIRST_CAPACITY, 2 * spool->capacity));
        return;
    }
    memset(spool->newest + spool->used, 0, SPOOL_CHUNK_BYTES - spool->used);
    if ((spool->count & (spool->count + 1)) == 0)
        grow_chunks(spool);
    spool->chunks[spool->count++].bytes = spool->newest;
    spool->used = 0;
    if (!spool->is_stored_by_hand)
        spool_store(spool, spool_end(spool));
    spool->newest = g_malloc(SPOOL_CHUNK_BYTES);
}

void spool_flush(struct spool *spool)
{
    if (spool->older_has_changed)
        write_chunk(spool, spool->older_chunk, spool->older);
    spool->older_has_changed = false;
}

void spool_bring_back(struct spool *spool, uint64_t chunk)
{
    spool_flush(spool);
    spool->older = read_chunk(spool, chunk, spool->older);
    spool->older_chunk = chunk;
}

static void refill(struct reply_source *source)
{
    static const char nothing[SPOOL_LARGEST_ITEM];
    struct spool_reader *reader = (struct spool_reader *)source;
    const struct spool *spool = reader->spool;
    uint64_t chunk = reader->next_chunk++;
    if (chunk < spool->count) {
        source->at = chunk < spool->stored
                         ? reader->buffer = read_chunk(spool, chunk, reader->buffer)
                         : spool->chunks[chunk].bytes;
        // The writer moved on when the largest item no longer fitted.
        source->end = source->at + SPOOL_CHUNK_BYTES - SPOOL_LARGEST_ITEM + 1;
    } else if (chunk == spool->count && spool->used) {
        source->at = spool->newest;
        source->end = spool->newest + spool->used;
    } else {
        source->at = source->end = nothing;
    }
}

struct spool_reader spool_read(const struct spool *spool)
{
    return (struct spool_reader){.source.refill = refill, .spool = spool};
}
