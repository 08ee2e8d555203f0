// The one screen that a job of several processes ends with.
#pragma once

#include <jansson.h>
#include <stdbool.h>

// `profile` is the job's. Otherwise as summary_text().
char *job_summary_text(const json_t *profile, const char *folder, unsigned written, bool in_colour);
