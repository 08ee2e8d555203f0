// Recordings whose process has gone without reporting.
#pragma once

#include "load/recording.h"

bool recording_is_abandoned(const char *results);
// Since its process ended.
bool recording_is_reported(const char *results);
void recording_mark_reported(const struct recording *recording);
// Of a process that has ended, or is ending; otherwise 0.
uint32_t recording_pid(const char *results);

// Gives an abandoned recording of process `pid` the ending that its parent saw.
void recording_store_ending(const char *results, uint32_t pid, int wait_status);
