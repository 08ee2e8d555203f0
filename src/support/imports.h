// The symbols that a loaded object takes from others. Needs libc alone.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

// NULL if the object's dynamic section has no such entry.
const void *dynamic_table(const struct link_map *object, ElfW(Sxword) tag);

struct import {
    const char *name;
    ElfW(Versym) version; // an index into the object's own table
    const ElfW(Sym) * symbol;
    const void **slot; // where the loader puts its address
    bool is_call;      // then the slot may be bound only at the first one
};

// Returns the name at which `is_last` stopped, or NULL. The object need not be relocated.
const char *imports_find(const struct link_map *object,
                         bool (*is_last)(const struct import *import, const void *data),
                         const void *data);

#define CODE(function) ((const void *)(uintptr_t)(function))

struct redirection {
    const char *name; // NULL ends a list
    const void *from, *to;
};

enum reach {
    ONLY_THAT_OBJECT,
    ALL_OTHER_OBJECTS,
};

// Binds those names of libc anew, in or outside the object that holds `address`. Call it from a
// constructor: then the loader is not halfway through an object on another thread.
void imports_redirect(const struct redirection *list, enum reach reach, const void *address);
