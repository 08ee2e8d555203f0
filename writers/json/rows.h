// Reads the content of profile.json, whether of one process or of a whole job. What is missing or
// of the wrong type reads as 0, or as an empty string.
#pragma once

#include "analysis/lines.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static inline uint64_t number_of(const json_t *value)
{
    return (uint64_t)MAX(0, json_integer_value(value));
}

static inline const char *string_of(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

static inline uint64_t number_at(const json_t *object, const char *key)
{
    return number_of(json_object_get(object, key));
}

static inline const char *string_at(const json_t *object, const char *key)
{
    return string_of(json_object_get(object, key));
}

static inline double efficiency_at(const json_t *profile, const char *key)
{
    return json_number_value(json_object_get(json_object_get(profile, "efficiency"), key));
}

// Of a profile or an entry of its process list. -1 if it did not exit. Only `ending` has it in the
// profiles of every release.
int exit_status_of(const json_t *process);

// Its strings are the profile's own.
struct profile_row {
    const json_t *whole;
    const char *kind, *file, *function;
    uint64_t line, count, time_ns, wait_ns;
    uint64_t processes; // that ran it; at least 1
    uint64_t longest_ns, longest_wait_ns;
    bool has_namesake;
};

// The time of the thread that spent most in a construct: about its part of the wall time. In a
// job, the mean of that over the processes.
uint64_t construct_longest_ns(const json_t *construct);

// Of struct profile_row, in the profile's order.
GArray *profile_rows(const json_t *profile);
// As place_title(), and short enough for a table. The caller frees it.
char *profile_row_label(const struct profile_row *row);
// Without debug information, the function ends in "+0x" and an offset. Returns that, or its end.
const char *profile_row_offset(const struct profile_row *row);
// Compares two struct profile_row.
int profile_rows_by_place(const void *a, const void *b);
