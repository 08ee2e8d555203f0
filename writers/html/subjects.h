// Numbers the names of what slices are about. 0 is for nothing, and for names beyond the limit.
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

struct subjects {
    json_t *names; // an array
    json_t *numbers;
};

static inline struct subjects subjects_new(void)
{
    return (struct subjects){json_pack("[s]", ""), json_pack("{si}", "", 0)};
}

static inline uint32_t subjects_number(struct subjects *subjects, const char *name)
{
    enum {
        MOST_SUBJECTS = 4096,
    };
    size_t count = json_array_size(subjects->names);
    if (!json_object_get(subjects->numbers, name) && count < MOST_SUBJECTS) {
        json_object_set_new(subjects->numbers, name, json_integer((json_int_t)count));
        json_array_append_new(subjects->names, json_string(name));
    }
    return (uint32_t)json_integer_value(json_object_get(subjects->numbers, name));
}

// Returns the names.
static inline json_t *subjects_finish(struct subjects *subjects)
{
    json_decref(subjects->numbers);
    return subjects->names;
}
