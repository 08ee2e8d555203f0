// One archive for a whole job. It shares the event files of the processes' own archives, so the
// work grows with their definitions alone.
#pragma once

#include "load/job_folder.h"

// Whether the process has an archive with all its files.
bool trace_has_part(const char *job, const struct job_process *process);

// `processes` is of struct job_process; those without an archive are left out. The times are
// nanoseconds since 1970.
bool trace_merge(const char *job, const GArray *processes, uint64_t start, uint64_t length,
                 GError **error);
