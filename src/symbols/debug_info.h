// Lines and functions from a binary's DWARF. Each compilation unit is indexed when first needed.
#pragma once

#include "symbols/binary.h"

struct debug_info;

// `file` is a full path that lives as long as the debug_info, so equal files are equal pointers.
// It is NULL without debug information. `line` is 0 for code that belongs to no one line.
struct position {
    const char *file;
    unsigned line;
};

static inline bool position_is_same(struct position a, struct position b)
{
    return a.file == b.file && a.line == b.line;
}

// A function, or an inlined copy of one.
struct scope {
    const char *name, *linkage_name; // either can be NULL
    struct position declared;
    struct position called_at; // if it is inlined
    bool is_inlined;
    const struct scope *outer; // what it was inlined into, or is nested in
};

struct debug_info *debug_info_open(struct binary *binary);
void debug_info_close(struct debug_info *info);

struct position debug_info_position(struct debug_info *info, uint64_t address);

// Stores the positions of up to `limit` statements that begin from `start` to before `end`.
// What was inlined into `within`, which may be NULL, has the position of its call.
size_t debug_info_statements(struct debug_info *info, uint64_t start, uint64_t end,
                             const struct scope *within, struct position *positions, size_t limit);

// Of the first statement that begins at `address`; with line 0 if there is none.
struct position debug_info_first_position(struct debug_info *info, uint64_t address);

// The full path of a file that the compiler called `name` in the unit around `address`, or NULL.
const char *debug_info_full_path(struct debug_info *info, uint64_t address, const char *name);

// The innermost scope, or NULL.
const struct scope *debug_info_scope(struct debug_info *info, uint64_t address);
// Whether the call that ends at `end` is listed as its function's own, not as inlined code's.
bool debug_info_is_direct_call(struct debug_info *info, uint64_t end);
// Where `scope` begins, or if that is unknown, the function around `address`.
struct position debug_info_start(struct debug_info *info, const struct scope *scope,
                                 uint64_t address);
// The last function that the user wrote above `position` in the unit around `address`, or NULL.
const struct scope *debug_info_scope_above(struct debug_info *info, uint64_t address,
                                           struct position position);
