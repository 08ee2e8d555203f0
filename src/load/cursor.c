#include "load/cursor.h"

#include "support/progress.h"

#include <fcntl.h>
#include <unistd.h>

// Opens the file each time, as there can be more threads than descriptors.
static bool read_block(struct cursor *cursor, struct block *scratch)
{
    int fd =
        file_open(cursor->recording->folders.stored, FILE_EVENTS, cursor->thread->number, O_RDONLY);
    if (fd < 0)
        return false;
    off_t end = cursor->offset;
    if (block_read(fd, &end, scratch) == BLOCK_READ && end <= cursor->thread->events_size)
        cursor->block_end = end;
    close(fd);
    progress_advance((uint64_t)(end - cursor->offset));
    return cursor->block_end > cursor->offset;
}

static enum replay_status feed_block(struct cursor *cursor, struct replay *replay,
                                     struct block *scratch)
{
    if (cursor->block_end <= cursor->offset && !read_block(cursor, scratch))
        return REPLAY_DAMAGED;
    enum replay_status status = replay_feed_block(replay, scratch);
    if (status == REPLAY_FED)
        cursor->offset = cursor->block_end;
    return status;
}

bool cursor_feed(struct cursor *cursor, struct replay *replay, struct block *scratch)
{
    const struct recorded_thread *thread = cursor->thread;
    uint64_t position = replay->is.position;
    enum replay_status status = REPLAY_FED;
    if (cursor->offset < thread->events_size &&
        (status = feed_block(cursor, replay, scratch)) <= REPLAY_PAUSED)
        return true;

    // A block that was being written at the end is no loss: the ring still has its records.
    if (thread->ring && replay->is.position == position && status != REPLAY_REACHED_LIMIT)
        status = replay_feed_ring(replay, thread->ring);
    if (status == REPLAY_PAUSED)
        return true;
    if (status == REPLAY_OUT_OF_MEMORY)
        g_error("out of memory");
    // The events file of a thread that went on to fold stops short by design.
    bool has_reached_cut =
        thread->fold && replay != thread->fold && replay->until <= thread->fold->is.timeline_end;
    cursor->is_whole = status == REPLAY_REACHED_LIMIT || has_reached_cut ||
                       (status == REPLAY_FED && (thread->ring || replay->is.end));
    if (!cursor->is_whole && cursor->offset < thread->events_size)
        recording_note(cursor->recording,
                       "thread-%u.events is damaged at byte %jd, and the thread's later events are "
                       "missing.",
                       thread->number, (intmax_t)cursor->offset);
    return false;
}

void cursor_drop_block(struct cursor *cursor, struct block *scratch)
{
    free(scratch->data);
    *scratch = (struct block){0};
    cursor->block_end = cursor->offset;
}

void cursor_feed_all(struct cursor *cursor, struct replay *replay)
{
    struct block scratch = {0};
    while (cursor_feed(cursor, replay, &scratch))
        ;
    free(scratch.data);
}

struct replay *cursor_new_replay(const struct cursor *cursor, uint64_t until)
{
    struct replay *replay = replay_new(cursor->thread->number);
    if (!replay)
        g_error("out of memory");
    replay->until = until;
    return replay;
}
