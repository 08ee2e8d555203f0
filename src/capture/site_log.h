// The modules and sites seen so far, in memory and in the `sites` file.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Guards this log, the modules and changes to the table of sites.
void site_log_lock(void);
void site_log_unlock(void);

// With the lock held. Returns the log's own copy, or NULL if memory runs out.
const void *site_log_append(const void *entry, size_t size);

// Writes what could not be written earlier, and returns the number of entries; or 0 if another
// thread is at it. Async-signal-safe.
uint32_t site_log_catch_up(void);
// For a new recording: a forked child inherits the entries, but not the file.
void site_log_start_over(void);
