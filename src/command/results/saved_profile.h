// The profile of an earlier run. Each function returns NULL on a failure.
#pragma once

#include "json/rows.h"

// A results folder's, as it is. Unlike the others, it prints no message.
json_t *saved_profile_peek(const char *results);
json_t *saved_profile_read(const char *file);
// From a profile.json under any name, or from a results folder. That is reported first if its
// profile is missing, or was written before the program's end.
json_t *saved_profile_find(const char *path);
