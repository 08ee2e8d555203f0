#include "html/subjects.h"

#include "html/slices.h"

struct subjects subjects_new(void)
{
    return (struct subjects){json_pack("[s]", ""), json_array(), json_pack("{si}", "", 0)};
}

uint32_t subjects_number(struct subjects *subjects, const char *name)
{
    size_t count = json_array_size(subjects->names);
    if (!json_object_get(subjects->numbers, name) && count < FIRST_NEST) {
        json_object_set_new(subjects->numbers, name, json_integer((json_int_t)count));
        json_array_append_new(subjects->names, json_string(name));
    }
    return (uint32_t)json_integer_value(json_object_get(subjects->numbers, name));
}

uint32_t subjects_nest(struct subjects *subjects, uint32_t name, uint32_t outer)
{
    const json_t *around =
        outer < FIRST_NEST ? NULL : json_array_get(subjects->nests, outer - FIRST_NEST);
    // A region's fork and its implicit task have one name.
    if (!outer || name == (around ? json_integer_value(json_array_get(around, 0)) : outer))
        return outer ? outer : name;
    char key[32]; // no name starts with a digit
    snprintf(key, sizeof key, "%u %u", name, outer);
    size_t next = FIRST_NEST + json_array_size(subjects->nests);
    if (!json_object_get(subjects->numbers, key) && next < SUBJECT_LIMIT) {
        json_object_set_new(subjects->numbers, key, json_integer((json_int_t)next));
        json_array_append_new(subjects->nests, json_pack("[ii]", (int)name, (int)outer));
    }
    const json_t *known = json_object_get(subjects->numbers, key);
    return known ? (uint32_t)json_integer_value(known) : name;
}

void subjects_finish(struct subjects *subjects, json_t *sketch)
{
    json_decref(subjects->numbers);
    json_object_set_new(sketch, "subjects", subjects->names);
    json_object_set_new(sketch, "nests", subjects->nests);
}
