// What the processes under `ompscope run` tell it.
#pragma once

#include <stdbool.h>

// Names a file to which each appends its messages: a letter of `enum told`, a text and a NUL.
#define LAUNCHER_LIST_VARIABLE "_OMPSCOPE_LIST"
// Names the results folder that they all join.
#define LAUNCHER_JOB_VARIABLE "_OMPSCOPE_JOB"

enum told {
    TOLD_RESULTS = 'r', // the folder that it records in
    // For when nothing is measured:
    TOLD_REFUSAL = 'x',    // a binary or folder, about which it has said all
    TOLD_TOOLS_OFF = 'o',  // the value of OMP_TOOL
    TOLD_OTHER_TOOL = 't', // the value of OMP_TOOL_LIBRARIES
    TOLD_RUNTIME = 'm',    // a runtime that was loaded
    TOLD_BINARY = 'b',     // a program, or a library that is not the system's
};

// As a shell has them.
enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

// False, with errno, if there is a launcher on this host and it could not be told.
bool launcher_tell(enum told what, const char *text);
// Whether the launcher of `list` has yet to look at its processes. Async-signal-safe.
bool launcher_is_waiting(const char *list);
