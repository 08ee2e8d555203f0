// A process's recording, gathered from its results folder and from shared memory.
#pragma once

#include "record/process.h"
#include "replay/replay.h"
#include "symbols/symbols.h"

#include <glib.h>

#define REPORT_ERROR g_quark_from_static_string("ompscope")

struct recorded_thread {
    uint32_t number; // in its files' names, and in the ids of regions and tasks
    uint32_t shown_number;
    struct ring *ring;   // NULL if the thread ended, or its ring is lost
    off_t events_size;   // when the ring was copied
    struct replay *fold; // the newest, if it ever folded
    bool is_fold_stored; // in the results folder
};

struct label {
    unsigned base;
    enum label_type type;
    uint64_t number;
    char *text; // valid UTF-8
};

#define NOTE_OF_LOST_SITES                                                                         \
    "The recording's list of sites is incomplete, so some constructs have no place."

struct recording {
    char *results;
    struct folders folders;
    struct process_info info;
    bool is_running;
    bool is_on_this_host;            // and since the last boot
    struct recorded_thread *threads; // by ascending shown number
    size_t thread_count;
    struct module *modules;
    size_t module_count;
    struct site *sites;   // by number; the first SITE_FIRST are empty
    struct label *labels; // as `sites`; LABEL_NONE for a site that is an address
    size_t site_count;
    GPtrArray *problems; // sentences that say what is missing, and why
};

struct recording *recording_open(const char *results, GError **error);
void recording_close(struct recording *recording);

// Whether the process has neither said that it ends nor gone.
bool recording_is_running(const struct process_info *info);

// Whether it is known to have ended. From another host, running and killed look the same.
bool recording_has_ended(const struct recording *recording);

// On the clock that a process of this host used.
struct instant recording_now(const struct process_info *info);

// Whether the runtime took the callback, for all of its events.
bool recording_has_callback(const struct recording *recording, const char *name);

// The last of this type that was added to the site, or NULL.
const struct label *recording_label(const struct recording *recording, unsigned site,
                                    enum label_type type);

// From any thread. A sentence is kept once, however often it is given.
G_GNUC_PRINTF(2, 3) void recording_note(const struct recording *recording, const char *format, ...);
// In all threads' events files.
uint64_t recording_event_bytes(const struct recording *recording);
