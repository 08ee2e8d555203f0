// A thread's newest records, in shared memory that outlives the process.
//
// Positions count the words that the thread has ever recorded. The owner is both producer and
// consumer, so it always drains everything, and the word at `tail` is always words[0]. A drain
// first stores the records elsewhere, with their positions, and then moves `tail` in one store:
// whenever the process dies, each record is in the ring, in the store, or recognisably in both.
#pragma once

#include "record/clock.h"
#include "record/files.h"
#include "record/record.h"

#include <stdatomic.h>

enum {
    RING_BYTES = 256 * 1024,
    RING_HEADER_BYTES = 64,
    RING_WORDS = (RING_BYTES - RING_HEADER_BYTES) / sizeof(word),
};

struct ring {
    _Atomic uint64_t head;
    _Atomic uint64_t tail;
    uint64_t folded_events;  // up to `tail`; tells what was lost if the fold could not be saved
    struct instant drained;  // keeps the length of a tick known should the process be killed
    uint64_t unsaved_events; // before `tail`, and in no file
    uint32_t seal;           // 0 while the owner may write; in a copy that is stored, a checksum
    _Alignas(RING_HEADER_BYTES) word words[];
};
_Static_assert(sizeof(struct ring) == RING_HEADER_BYTES, "the header is one cache line");

// A block of a thread's events file is the position of its first word, then whole records.
typedef uint64_t block_position;

// In shared memory if there is room, else mapped from the results folder, else private.
// `*home` becomes the folder that has its file, or NULL.
struct ring *ring_create(const struct folders *folders, uint32_t thread, const char **home);
// Leaves the file if `home` is NULL.
void ring_destroy(struct ring *ring, const char *home, uint32_t thread);

// For a copy that is about to be stored.
void ring_seal(struct ring *copy);
// Gives a private ring a file after all. Async-signal-safe.
bool ring_save(const struct ring *ring, const char *folder, uint32_t thread);

// Copies a running thread's ring from shared memory to the results folder.
bool ring_back_up(const struct folders *folders, uint32_t thread);
void ring_remove_file(const char *folder, uint32_t thread);

// A consistent copy, even while the owner runs; ring_size() bytes, to be freed. NULL if there is
// no such ring or it makes no sense.
struct ring *ring_copy(const char *folder, uint32_t thread);

// How many of its records are the runtime's events.
uint64_t ring_events(const struct ring *ring);

// For the owner and for copies.
static inline size_t ring_used(const struct ring *ring)
{
    return atomic_load_explicit(&ring->head, memory_order_relaxed) -
           atomic_load_explicit(&ring->tail, memory_order_relaxed);
}

static inline size_t ring_size(const struct ring *ring)
{
    return sizeof *ring + ring_used(ring) * sizeof(word);
}

// The caller has made sure that there is room.
static inline void ring_put(struct ring *ring, enum record_type type, unsigned arg, uint64_t ticks,
                            uint64_t first, uint64_t second)
{
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    record_encode(ring->words + ring_used(ring), type, arg, ticks, first, second);
    // Release: whoever sees the new head sees the whole record.
    atomic_store_explicit(&ring->head, head + record_words(type), memory_order_release);
}

static inline void ring_clear(struct ring *ring)
{
    // Acquire as well: no later record may overwrite a word before the new tail can be seen.
    atomic_exchange_explicit(&ring->tail, atomic_load_explicit(&ring->head, memory_order_relaxed),
                             memory_order_acq_rel);
}
