// Numbers what one thread is in at a moment: a row, inside a nest of the rows around it.
#pragma once

#include "replay/replay.h"

struct nest {
    uint32_t row_key;
    uint32_t outer; // 0 for nothing
};

// A table of them. Nest 0 is nothing, inside nothing.
struct table nests_new(void);
uint32_t nests_current(struct table *nests, const struct replay *replay);
// Its outer nest has a lower number.
struct nest nests_at(const struct table *nests, uint32_t number);
