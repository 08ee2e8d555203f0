// The recording of this process: what its threads share.
#pragma once

#include "record/process.h"

#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>

enum {
    MOST_CPUS = 8192,
};

enum session_state {
    SESSION_OFF,
    SESSION_RECORDING,
    SESSION_FORKED, // a child that has not used OpenMP yet, and may never
};

struct session {
    _Alignas(128) _Atomic uint32_t epoch; // read often, so it has its cache lines to itself
    _Atomic uint32_t called_after;        // the meeting that the last thread to advance it had left
    _Alignas(128) struct {
        _Atomic uint32_t changes;
        _Atomic uint64_t ticks;     // in the pauses that are over
        _Atomic uint64_t frozen_at; // the records' time during a pause, else 0
    } pause;
    _Atomic enum session_state state;
    _Alignas(128) _Atomic uint32_t threads, live_threads;
    _Atomic uint64_t stored_bytes, allowed_bytes;
    _Atomic uint64_t lost_events;
    _Atomic int cut_cause; // 0 while the timeline goes on; an errno, or -1 for the size limit
    uint64_t ticks_per_second;
    sem_t descriptors;
    char results[RESULTS_MAX];
    struct folders folders;
    struct process_info info;
};

extern struct session session __attribute__((visibility("hidden")));

// The time as the records have it, without pauses.
static inline uint64_t session_ticks(void)
{
    uint64_t frozen_at = session.pause.frozen_at;
    return frozen_at ? frozen_at : clock_ticks() - session.pause.ticks;
}

// The caller has filled in the settings and registrations of session.info. Says why it fails.
bool session_begin(const char *wanted_folder);
// With errno as the cause.
void session_say_unwritable(const char *folder);
// Whether a thread may record. In a forked child, `wake` begins the child's own recording.
bool session_admits_threads(bool wake);
bool session_is_inherited(void);
void session_forget_parent(void);

// Stops the recording. False if it had stopped before, or is another process's. Async-signal-safe.
bool session_end(enum ending ending, int code, uint32_t thread);
void session_store_info(void);

// Whether the recording may grow by `bytes`. If not, it never may again.
bool session_grant(uint64_t bytes);
void session_cut(int cause);

// What a stretch of system calls on a program's thread must put back.
struct excursion {
    int error, cancel_state;
    sigset_t signals;
};

// Also keeps the threads from taking more than a few of the program's descriptors at once.
struct excursion excursion_begin(void);
void excursion_end(struct excursion excursion);
