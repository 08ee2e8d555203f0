// The values that profile.json consists of.
#pragma once

#include "analysis/constructs.h"

#include <jansson.h>

static inline json_t *number(uint64_t value)
{
    return json_integer((json_int_t)MIN(value, INT64_MAX));
}

static inline json_t *text(const char *bytes)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, -1);
    return json_string(valid);
}

static inline void set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value);
}

// An object that starts with the kind and the place. `place` may be NULL.
static inline json_t *located(const char *kind, const struct place *place)
{
    json_t *object = json_pack("{ss}", "kind", kind);
    set(object, "file", text(place ? place->file : ""));
    set(object, "line", number(place ? place->line : 0));
    set(object, "function", text(place ? place->function : ""));
    return object;
}
