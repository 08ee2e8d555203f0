#include "join/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    FIRST_CAPACITY = 256,
};

void spool_free(struct spool *spool)
{
    g_free(spool->chunk_offsets);
    g_free(spool->newest);
    g_free(spool->older);
}

static void write_chunk(struct spool_file *file, const char *bytes, off_t offset)
{
    if (file->error)
        return;
    if (file->fd < 0) {
        g_autofree char *path = g_build_filename(file->folder, ".spool-XXXXXX", NULL);
        if ((file->fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600)) < 0) {
            file->error = errno;
            return;
        }
        unlink(path);
    }
    ssize_t written = pwrite(file->fd, bytes, SPOOL_CHUNK_BYTES, offset);
    if (written != SPOOL_CHUNK_BYTES)
        file->error = written < 0 ? errno : ENOSPC;
}

static char *read_chunk(const struct spool *spool, uint64_t chunk, char *buffer)
{
    struct spool_file *file = spool->file;
    buffer = buffer ? buffer : g_malloc(SPOOL_CHUNK_BYTES);
    if (!file->error && pread(file->fd, buffer, SPOOL_CHUNK_BYTES, spool->chunk_offsets[chunk]) !=
                            SPOOL_CHUNK_BYTES)
        file->error = EIO;
    if (file->error)
        memset(buffer, 0, SPOOL_CHUNK_BYTES);
    return buffer;
}

void spool_make_room(struct spool *spool)
{
    if (spool->capacity < SPOOL_CHUNK_BYTES) {
        spool->capacity = MAX(FIRST_CAPACITY, 2 * spool->capacity);
        spool->newest = g_realloc(spool->newest, spool->capacity);
        return;
    }
    memset(spool->newest + spool->used, 0, SPOOL_CHUNK_BYTES - spool->used);
    write_chunk(spool->file, spool->newest, spool->file->size);
    if ((spool->chunks & (spool->chunks + 1)) == 0)
        spool->chunk_offsets = g_renew(off_t, spool->chunk_offsets, 2 * spool->chunks + 1);
    spool->chunk_offsets[spool->chunks++] = spool->file->size;
    spool->file->size += SPOOL_CHUNK_BYTES;
    spool->used = 0;
}

void spool_flush(struct spool *spool)
{
    if (spool->older_has_changed)
        write_chunk(spool->file, spool->older, spool->chunk_offsets[spool->older_chunk]);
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
    if (chunk < spool->chunks) {
        source->at = reader->buffer = read_chunk(spool, chunk, reader->buffer);
        // The writer moved on when the largest item no longer fitted.
        source->end = source->at + SPOOL_CHUNK_BYTES - SPOOL_LARGEST_ITEM + 1;
    } else if (chunk == spool->chunks && spool->used) {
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
