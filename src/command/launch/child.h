// Runs a program so that whoever started the launcher can't tell the difference.
#pragma once

#include <sys/types.h>

struct child_end {
    pid_t pid;  // 0 if it could not be started
    int status; // as from waitpid()
};

// Passes signals on until the program has ended. They stay blocked afterwards.
struct child_end child_run(char **arguments);
// Dies of the same signal, or returns the same exit status.
int child_imitate(const struct child_end *end);
