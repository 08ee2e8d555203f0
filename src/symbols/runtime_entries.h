// The functions through which compiled code enters the OpenMP runtime.
#pragma once

#include <stdbool.h>

#include "symbols/symbols.h"

// Arguments count from 1; 0 means that there is none.
struct runtime_entry {
    const char *name;        // a final * stands for any ending
    unsigned directives;     // a bit for each enum directive that the call can report
    unsigned ident_argument; // clang's record of the directive's position
    unsigned body_argument;  // the outlined function
    bool takes_task;         // the body went to an earlier call, which allocated the task
};

// NULL if `name` is NULL or not the runtime's.
const struct runtime_entry *runtime_entry_find(const char *name);

bool runtime_entry_reports(const struct runtime_entry *entry, enum directive directive);

// Whether a module that exports `name` is an OpenMP runtime.
bool runtime_entry_marks_runtime(const char *name);
