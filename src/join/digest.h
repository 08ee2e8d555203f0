// Does for one thread's questions about teams all that needs no other thread: it makes room for
// their replies, sums up tasks, and notes where the join can cut the run into portions.
#pragma once

#include "join/subtrees.h"

// A place between two questions.
struct mark {
    uint32_t index; // of the later one
    uint32_t series;
};

struct marks {
    struct mark *first;
    uint32_t count, capacity;
};

// Start with only `replies` set.
struct digest {
    struct spool *replies;
    uint32_t depth; // regions and tasks
    uint32_t open_groups;
    uint32_t series;
    // After the barriers and the end of an outermost region. Within a series, the stretches between
    // them depend on nothing that came before, and fork no region.
    struct marks stretch_ends;
    // After the questions about the thread's own path, outside any region.
    struct marks own_business;
};

// Takes the questions from `from` on, which may become fewer. Those that get a reply have its place
// as their `detail` afterwards. `trees` must be the same for as long as it is not given up.
void digest_add(struct digest *digest, struct question_queue *queue, size_t from,
                struct subtrees *trees);
// The first `count` questions are about to leave the queue.
void digest_drop(struct digest *digest, size_t count);
// Stores the replies to the questions before `busy`.
void digest_store(struct digest *digest, const struct question_queue *queue, size_t busy);
void digest_free(struct digest *digest);

// How many are at `index` or before it.
uint32_t marks_up_to(const struct marks *marks, size_t index);
