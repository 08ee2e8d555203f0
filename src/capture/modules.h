// The executable and libraries that are loaded, under the numbers that the recording gives them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct code_range {
    uintptr_t start, size;
};

static inline bool code_range_holds(struct code_range range, uintptr_t address)
{
    return address - range.start < range.size;
}

// Empty if `address` is in the executable, or nowhere.
struct code_range modules_library_at(uintptr_t address);
// The first whose file's name starts so.
struct code_range modules_library_named(const char *prefix);
// Whether `address` is in the executable or in any library.
bool modules_hold(uintptr_t address);

struct loaded_module {
    struct code_range range;
    uintptr_t bias;
    uint32_t number;
    bool may_have_sites; // from an earlier time that it was loaded
    bool is_watched;
};

// With the log's lock held. Logs the modules that are new, and returns the one at `address`, if
// any. `on_unload` is called when that one goes, also with the lock held.
const struct loaded_module *modules_find(uintptr_t address, void (*on_unload)(struct code_range));
uint32_t modules_logged(void);
// Among those that were loaded when modules_find() last looked. Async-signal-safe.
const struct loaded_module *modules_logged_at(uintptr_t address);
