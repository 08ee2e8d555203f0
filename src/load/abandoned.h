// Recordings whose process has gone without reporting.
#pragma once

#include "load/recording.h"

bool recording_is_abandoned(const char *results);
void recording_mark_reported(const struct recording *recording);

// Gives an abandoned recording of process `pid` the ending that its parent saw.
void recording_store_ending(const char *results, uint32_t pid, int wait_status);
