// What the program passed to libomptarget, which tells OMPT none of it. The preloaded library
// notes it for the duration of each call, and libtool.so reads it in its callbacks.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The runtime's ident_t.
struct source_location {
    int32_t reserved[4];
    const char *text; // ";file;function;line;column;;"
};

// One element in each array for each item of a construct's clauses.
struct map_arrays {
    void **bases, **begins;
    int64_t *sizes, *types;
    const char **names; // NULL without -g
    void **mappers;     // NULL if no item has one
};

// What a user-defined mapper has made of an item.
struct component {
    uintptr_t begin, size;
    uint64_t type;
    const char *name;
    uint32_t item;
};

struct offload_call {
    const void *return_address;
    const struct source_location *location;
    const void *region; // identifies the kernel, if there is one
    uint32_t unknown_version;
    uint32_t count; // 0 if the arguments have an unknown version
    struct map_arrays items;
    struct component *components;
    size_t component_count, component_capacity;
    struct offload_call *outer;
};

// The calling thread's innermost, or NULL.
const struct offload_call *ompscope_offload_call(void);
