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
    return (struct store){.stored_upto = clock_ticks(), .began_before_cut = !session.cut_cause};
}

static bool append(struct store *store, const struct ring *ring, uint32_t thread)
{
    block_position position = ring->tail;
    struct iovec parts[] = {
        {&position, sizeof position},
        {(void *)ring->words, ring_used(ring) * sizeof(word)},
    };
    if (!block_write(session.folders.stored, FILE_EVENTS, thread, &store->size, parts, 2))
        return false;
    store->stored_upto = clock_ticks();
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

static bool save_fold(struct store *store)
{
    enum recording_file file = store->saves % 2 ? FILE_FOLD_ODD : FILE_FOLD_EVEN;
    bool saved =
        fold_save(store->fold, session.folders.stored, file) ||
        (session.folders.shared[0] && fold_save(store->fold, session.folders.shared, file));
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
    if (save_fold(store)) {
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
