#include "join/replies.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    FIRST_CAPACITY = 256,
};

void replies_free(struct replies *replies)
{
    g_clear_pointer(&replies->chunk_offsets, g_array_unref);
    g_free(replies->newest);
}

static void write_at(struct reply_file *file, const void *bytes, size_t size, off_t offset)
{
    if (file->error)
        return;
    if (file->fd < 0) {
        g_autofree char *path = g_build_filename(file->folder, ".replies-XXXXXX", NULL);
        if ((file->fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600)) < 0) {
            file->error = errno;
            return;
        }
        unlink(path);
    }
    ssize_t written = pwrite(file->fd, bytes, size, offset);
    if (written != (ssize_t)size)
        file->error = written < 0 ? errno : ENOSPC;
}

void replies_make_room(struct replies *replies)
{
    if (!replies->chunk_offsets)
        replies->chunk_offsets = g_array_new(false, false, sizeof(off_t));
    if (replies->capacity < REPLY_CHUNK_BYTES) {
        replies->capacity = MAX(FIRST_CAPACITY, 2 * replies->capacity);
        replies->newest = g_realloc(replies->newest, replies->capacity);
        return;
    }
    memset(replies->newest + replies->used, 0, REPLY_CHUNK_BYTES - replies->used);
    write_at(replies->file, replies->newest, REPLY_CHUNK_BYTES, replies->file->size);
    g_array_append_val(replies->chunk_offsets, replies->file->size);
    replies->file->size += REPLY_CHUNK_BYTES;
    replies->used = 0;
}

void replies_amend(struct replies *replies, reply_place place, enum question_type type,
                   const struct reply *reply)
{
    uint64_t chunk = place / REPLY_CHUNK_BYTES, within = place % REPLY_CHUNK_BYTES;
    if (chunk == replies->chunk_offsets->len)
        memcpy(replies->newest + within, reply, reply_size(type));
    else
        write_at(replies->file, reply, reply_size(type),
                 g_array_index(replies->chunk_offsets, off_t, chunk) + (off_t)within);
}

// False if there is none.
static bool read_chunk(struct reply_reader *reader)
{
    const struct replies *replies = reader->replies;
    if (!replies->chunk_offsets || reader->next_chunk > replies->chunk_offsets->len)
        return false;
    guint chunk = reader->next_chunk++;
    if (chunk == replies->chunk_offsets->len) {
        reader->at = replies->newest;
        reader->end = replies->newest + replies->used;
        return true;
    }
    reader->at = reader->buffer = g_realloc(reader->buffer, REPLY_CHUNK_BYTES);
    // The writer moved on when the largest reply no longer fitted.
    reader->end = reader->at + REPLY_CHUNK_BYTES - sizeof(struct reply) + 1;
    if (pread(replies->file->fd, reader->buffer, REPLY_CHUNK_BYTES,
              g_array_index(replies->chunk_offsets, off_t, chunk)) != REPLY_CHUNK_BYTES) {
        replies->file->error = EIO;
        memset(reader->buffer, 0, REPLY_CHUNK_BYTES);
    }
    return true;
}

void reply_reader_answer(void *self, const struct question *question, struct reply *reply)
{
    struct reply_reader *reader = self;
    unsigned size = reply_size(question->type);
    if (size == 0 || (reader->at >= reader->end && !read_chunk(reader)))
        return;
    memcpy(reply, reader->at, sizeof reply->team);
    if (size > sizeof reply->team)
        memcpy(&reply->until, reader->at + sizeof reply->team, sizeof reply->until);
    if (size == sizeof *reply)
        memcpy(&reply->since, reader->at + offsetof(struct reply, since), sizeof reply->since);
    reader->at += size;
}
