// The flame graph's data: an object that has microseconds for each "caller;callee;...".
#pragma once

#include <jansson.h>

// From the text of stacks.folded.
json_t *stacks_parse(const char *folded);
// `more` may be NULL.
void stacks_add(json_t *stacks, json_t *more);
// Takes `stacks` over. Returns the heaviest that fit on a page, and one that stands for the rest.
json_t *stacks_limit(json_t *stacks);
