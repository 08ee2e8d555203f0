// Holds the program's other threads still while the report runs. Without the tool they would be
// gone by then, and left running they could print, crash or exit with another status.
#pragma once

// Both are async-signal-safe.
void parking_begin(void);
// The threads stay a moment longer, which the end of the process normally cuts short. They do go
// on then, as the exit may need a lock that one of them holds.
void parking_end(void);
