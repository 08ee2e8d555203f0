// The table that `ompscope scale` ends with.
#pragma once

#include "page.h"

#include <jansson.h>

struct scaling_step {
    unsigned threads; // asked for
    json_t *profile;
};

// At least one step, by ascending threads, all of the same program.
void page_add_scaling(struct page *page, const struct scaling_step *steps, size_t count);
