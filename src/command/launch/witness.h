// A signal doesn't say whether it was sent to the launcher alone, or to a whole process group or
// job and so to the program too. An idle process beside them tells: it has every signal blocked.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct witness {
    pid_t pid; // 0 if there is none
    int input;
    uint64_t signals; // that an earlier one has had, and nobody has asked about
};

// It takes over the caller's blocked signals.
struct witness witness_start(void);
// For a signal that the caller has just taken. True once for each time that the witness had it.
bool witness_has_had(struct witness *witness, int signal);
// For now and then. After two calls, a signal that the caller never got no longer counts.
void witness_forget(struct witness *witness);
void witness_dismiss(struct witness *witness);
