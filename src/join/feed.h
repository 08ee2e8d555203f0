// Decodes the threads' records into questions, in parallel and one window of time after another.
#pragma once

#include "join/digest.h"
#include "join/join.h"
#include "load/cursor.h"

enum {
    LARGEST_BATCH = 4096,
};

// The questions of one queue that are in the window.
struct window_part {
    size_t from, to;
};

struct feed {
    struct question_queue queues[TOPIC_COUNT];
    struct window_part window[TOPIC_COUNT];
    // Swapped with the queues for each fill, so that the join can go on reading.
    struct question_queue spares[TOPIC_COUNT];
    struct digest digest;
    struct joined_thread *joined;
    struct cursor cursor;
    struct block block;
    struct replay *replay; // NULL once it has asked everything
    uint64_t begin;
    uint64_t filled_from; // the time at which the latest questions begin
    char apart[64];       // other CPUs fill its neighbours
};

struct feeds {
    struct feed *of_thread; // as in the recording
    size_t count, workers;
    // Thread indices. A window takes time for each live one, and a run can have thousands in turn.
    uint32_t *live, *by_begin;
    size_t live_count, begun;
    size_t batch; // questions; 0 in the first window
    uint64_t end;
    uint64_t horizon; // the end of the window
};

// The first window is empty, and all threads are live in it.
void feeds_start(struct feeds *feeds, const struct recording *recording, struct join *join,
                 uint64_t end, size_t workers);
// Gets a live thread's questions for the next window ready. Those of this one stay where they are.
void feeds_fill(const struct feeds *feeds, size_t thread);
// After all those have been filled. False if the last window has been.
bool feeds_next_window(struct feeds *feeds);
void feeds_finish(struct feeds *feeds);
// Those to earlier windows. Filling does it too.
void feed_store_replies(struct feed *feed);

static inline const struct question *window_first(const struct feed *feed, unsigned topic)
{
    return feed->queues[topic].first + feed->window[topic].from;
}

static inline const struct question *window_end(const struct feed *feed, unsigned topic)
{
    return feed->queues[topic].first + feed->window[topic].to;
}
