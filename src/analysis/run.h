// Replays a whole recording: exactly where its timeline is whole, and from sums where it isn't.
#pragma once

#include "analysis/timebase.h"
#include "join/join.h"

// Where a thread was when the records ended.
struct whereabouts {
    enum kind kind; // KIND_NONE outside any construct
    unsigned site;
    unsigned lock_site; // where it took a lock that it still holds
    bool has_ended, is_waiting, holds_lock;
};

struct thread_run {
    uint32_t number;       // as it is shown
    struct replay *replay; // finished
    struct whereabouts at_end;
    bool is_whole;
    uint64_t imbalance; // ticks
};

struct run {
    const struct recording *recording;
    struct symbols *symbols; // one for all, as debug information may have to be unpacked
    struct timebase timebase;
    uint64_t end;               // ticks
    struct thread_run *threads; // as in the recording
    size_t thread_count;
    uint64_t lost_events;
    size_t truncated_threads; // whose last records are missing

    struct join *join; // NULL without a timeline
    uint64_t timeline_end;
    int cut_cause; // of a timeline that ends early: an errno, or 0 for the size limit
    // The threads' rows come from folds, which know single regions only by their sums.
    bool is_summed;
    uint64_t imbalance; // ticks, summed over threads
};

// What draws a timeline. It is called for several threads at once.
struct canvas {
    const struct timeline *timeline;
    void *self;
    void *(*begin_thread)(void *self, size_t index, const struct replay *replay);
    void (*end_thread)(void *drawn, const struct replay *replay);
};

// Finds the run's end, and joins its threads.
struct run *run_open(const struct recording *recording);
// Completes the threads. `canvas` may be NULL, and so may `samplers`, which has one for each
// thread.
void run_replay(struct run *run, const struct canvas *canvas, struct sampler *const *samplers);
// Goes through a run's timeline once more.
void run_redraw(const struct run *run, const struct canvas *canvas);
void run_free(struct run *run);

uint64_t run_paused_ns(const struct run *run);
bool run_has_whole_threads(const struct run *run);
uint64_t run_missing_events(const struct run *run);
bool run_is_timeline_complete(const struct run *run);
// Of a run without a join.
const char *run_why_no_timeline(const struct run *run);
// When the process started.
uint64_t run_start_unix_ns(const struct run *run);
// "thread 3", or "helper 9". The caller frees it.
char *run_thread_name(const struct run *run, size_t index);
// How long the thread took to set the tool up, as by loading PAPI; 0 for all but the first.
uint64_t run_start_up_ns(const struct run *run, size_t index);
// How long the main thread, after its own end, waited for the workers to end one by one; else 0.
uint64_t run_shutdown_ns(const struct run *run, size_t index);
