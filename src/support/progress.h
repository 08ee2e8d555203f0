// A line on stderr that tells how far long work has come. It shows only on a terminal, in the
// foreground, and once the work has taken half a second.
#pragma once

#include <stdint.h>

// `what` must last until the next call, or progress_end().
void progress_begin(const char *what, uint64_t total);
// From any thread. Does nothing outside of a begin and an end.
void progress_advance(uint64_t amount);
// Clears the line.
void progress_end(void);
