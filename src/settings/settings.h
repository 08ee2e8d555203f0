// The user's settings. Each is defined once, as a variable and as an option of `ompscope run`.
#pragma once

#include "record/process.h"

// The groups of callbacks that OMPSCOPE_EVENTS can add and remove.
enum group {
    GROUP_THREAD,
    GROUP_PARALLEL,
    GROUP_TASK,
    GROUP_CONTROL,
    GROUP_DEVICE,
    GROUP_TARGET,
    GROUP_WORK,
    GROUP_MASKED,
    GROUP_SYNC,
    GROUP_WAIT,
    GROUP_FLUSH,
    GROUP_CANCEL,
    GROUP_REDUCTION,
    GROUP_ERROR,
    GROUP_MUTEX,
    GROUP_LOCKS,
    GROUP_DEPENDENCES,
    GROUP_DISPATCH,
    GROUP_MAP,
    GROUP_COUNT,
};

extern const char *const group_names[GROUP_COUNT + 1];

// In the order of the bits of enum output, then NULL.
extern const char *const output_names[];

// From the least to the most that is recorded.
enum level {
    LEVEL_MANDATORY,
    LEVEL_STANDARD,
    LEVEL_ALL,
};

struct settings {
    char folder[PATH_MAX]; // empty for a new one
    unsigned outputs;
    enum level level;
    uint32_t added_groups, removed_groups; // a bit each
    uint64_t recording_limit;
    char counters[2048];
    unsigned sampling_hz; // 0 for none
    bool call_paths, start_paused;
    bool monotonic_clock;
    bool signal_handlers;
};

struct complaint {
    char text[512];
};

struct setting {
    const char *variable, *option, *placeholder, *help;
    bool (*parse)(struct settings *settings, const char *text, struct complaint *complaint);
};

// Ends with an entry without a variable.
extern const struct setting setting_table[];

struct item {
    const char *text;
    size_t length;
};

// Takes the next item of a list.
bool settings_next_item(const char **list, struct item *item);

void settings_default(struct settings *settings);
// An empty value changes nothing, nor does a bad one, which gets a complaint that starts "NAME: ".
bool setting_apply(const struct setting *setting, const char *name, const char *value,
                   struct settings *settings, struct complaint *complaint);
// Calls `report` for each bad or unknown OMPSCOPE_ variable. Returns whether there was none.
bool settings_read_environment(struct settings *settings,
                               void (*report)(const char *text, bool has_default));
