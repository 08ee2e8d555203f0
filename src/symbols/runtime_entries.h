// The functions through which compiled code enters the OpenMP runtime.
#pragma once

#include <stdbool.h>

#include "symbols/symbols.h"

// Arguments count from 1; 0 means that there is none.
struct runtime_entry {
    const char *name;        // one * stands for any text
    unsigned directives;     // a bit for each enum directive that the call can report
    unsigned ident_argument; // clang's record of the directive's position
    unsigned body_argument;  // the outlined function
    bool takes_task;         // the body went to an earlier call, which allocated the task
};

// NULL if `name` is NULL or not the runtime's.
const struct runtime_entry *runtime_entry_find(const char *name);

bool runtime_entry_reports(const struct runtime_entry *entry, enum directive directive);

// These are false for NULL.
bool runtime_entry_is_gcc(const struct runtime_entry *entry);
// Whether it is GCC's call that begins, or can end, a loop, `sections` or `single`.
bool runtime_entry_begins_work(const struct runtime_entry *entry);
bool runtime_entry_ends_work(const struct runtime_entry *entry);
// Whether it is GCC's call that begins or ends an `ordered` or a `taskgroup`.
bool runtime_entry_bounds_block(const struct runtime_entry *entry);

// Whether a module that exports `name` is an OpenMP runtime.
bool runtime_entry_marks_runtime(const char *name);
