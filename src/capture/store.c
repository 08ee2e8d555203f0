#include "capture/store.h"

#include "capture/session.h"
#include "replay/fold.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct store store_new(void)
{
    session.live_threads++;
    return (struct store){.stored_upto = session_ticks(), .began_before_cut = !session.cut_cause};
}

static bool write_records(const struct ring *ring, enum recording_file file, uint32_t thread,
                          off_t *offset)
{
    block_position position = ring->tail;
    struct iovec parts[] = {
        {&position, sizeof position},
        {(void *)ring->words, ring_used(ring) * sizeof(word)},
    };
    return block_write(session.folders.stored, file, thread, offset, parts, 2);
}

static bool append(struct store *store, const struct ring *ring, uint32_t thread)
{
    if (!write_records(ring, FILE_EVENTS, thread, &store->size))
        return false;
    store->stored_upto = session_ticks();
    return true;
}

static bool fold_stored_events(const struct store *store, struct replay *fold)
{
    if (store->size == 0)
        return true;
    int fd = file_open(session.folders.stored, FILE_EVENTS, fold->thread, O_RDONLY);
    if (fd < 0)
        return false;
    struct block block = {0};
    off_t offset = 0;
    bool fed = true;
    while (fed && offset < store->size)
        fed = block_read(fd, &offset, &block) == BLOCK_READ &&
              replay_feed_block(fold, &block) == REPLAY_FED;
    free(block.data);
    close(fd);
    errno = EIO;
    return fed;
}

// The fold covers the thread from its start, so that no interval is split at the cut.
static bool start_folding(struct store *store, uint32_t thread)
{
    struct replay *fold = replay_new(thread);
    if (!fold || !fold_stored_events(store, fold)) {
        replay_free(fold);
        return false;
    }
    fold->is.timeline_end = store->stored_upto;
    fold->is.cut_cause = session.cut_cause > 0 ? (uint64_t)session.cut_cause : 0;
    store->fold = fold;
    return true;
}

static enum recording_file fold_file(unsigned save)
{
    return save % 2 ? FILE_FOLD_ODD : FILE_FOLD_EVEN;
}

static bool save_fold(struct store *store, const struct ring *ring)
{
    enum {
        // A fold of thousands of sites takes longer to write than the records that are new to it.
        MOST_FOLD_FILE_GROWTH = 4,
    };
    if (store->fold_size > RING_BYTES / 4 &&
        store->fold_file_size < MOST_FOLD_FILE_GROWTH * store->fold_size &&
        write_records(ring, fold_file(store->saves - 1), store->fold->thread,
                      &store->fold_file_size))
        return true;
    enum recording_file file = fold_file(store->saves);
    store->fold_size = store->fold_file_size = fold_save(store->fold, session.folders.stored, file);
    bool saved = store->fold_size || (session.folders.shared[0] &&
                                      fold_save(store->fold, session.folders.shared, file));
    store->saves += saved;
    return saved;
}

static bool fold(struct store *store, struct ring *ring, uint32_t thread, enum urgency urgency)
{
    if (!store->fold && !start_folding(store, thread))
        return false;
    store->fold_failed = store->fold_failed || replay_feed_ring(store->fold, ring) != REPLAY_FED;
    errno = ENOMEM;
    if (store->fold_failed)
        return false;
    if (save_fold(store, ring)) {
        ring->unsaved_events = 0;
    } else {
        session.info.loss_cause = (uint32_t)errno; // should no later save succeed
        if (urgency != URGENCY_FULL)
            return false;
        ring->unsaved_events += ring_events(ring);
    }
    ring_clear(ring);
    ring->folded_events = store->fold->is.events;
    return true;
}

bool store_drain(struct store *store, struct ring *ring, uint32_t thread, enum urgency urgency)
{
    if (store->fold || !(session.info.outputs & OUTPUTS_WITH_TIMELINE))
        return fold(store, ring, thread, urgency);

    // The block that passes the limit is still stored: other threads' events up to now are too.
    bool granted = session_grant(ring_used(ring) * sizeof(word));
    if (granted || store->began_before_cut) {
        if (append(store, ring, thread)) {
            if (granted || urgency == URGENCY_LAST) {
                ring_clear(ring);
                return true;
            }
        } else if ((errno == EMFILE || errno == ENFILE) && urgency != URGENCY_FULL) {
            return false;
        } else {
            session_cut(errno);
        }
    }
    return fold(store, ring, thread, urgency);
}

void store_free(struct store *store)
{
    session.live_threads--;
    replay_free(store->fold);
}
