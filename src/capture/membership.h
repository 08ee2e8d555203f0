// Decides where a process records: in a folder of its own, or in that of its job.
#pragma once

#include <stdbool.h>

// `wanted` is the user's folder, or empty. Begins the session, or says why it can't.
bool membership_begin(const char *wanted);
// The same, for a forked child of a process that did.
bool membership_begin_child(void);

// NULL for a process that has a folder of its own. Async-signal-safe, as is the next.
const char *membership_job(void);
// Whether the launcher will write the results, since this may prove to be its only process.
bool membership_leaves_report(void);
