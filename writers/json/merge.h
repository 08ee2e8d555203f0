// Adds one process's profile to those of others, by rules that go by a field's type and name:
//   integers add up, but for min_*, max_*, mean_* and those that name something;
//   reals and mean_* are weighted means; booleans must hold for all; null prevails;
//   objects merge by key, lists by what their entries name, per_* by their first column.
#pragma once

#include <jansson.h>

struct json_merge;

struct json_merge *json_merge_new(void);
// Takes `profile` over.
void json_merge_add(struct json_merge *merge, json_t *profile);
// Frees `merge`. In each list of the sum, the most time or gain comes first.
json_t *json_merge_finish(struct json_merge *merge);
// Puts a list in that order again.
void json_merge_sort(json_t *list);
