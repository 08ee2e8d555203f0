// What can be compared of a construct from one run to another.
#pragma once

#include "json/rows.h"

// About its part of the wall time, without the tasks that only happened to run inside it.
uint64_t compared_ns(const struct profile_row *row);

// How much a construct must grow to be slower. It takes both.
struct tolerance {
    double share, ns;
};

// Only by what neither chance nor a gain elsewhere can make grow.
bool compared_is_slower(const struct profile_row *before, const struct profile_row *after,
                        struct tolerance tolerance);
