// Finds which constructs of two runs are the same, although their source has been edited.
#pragma once

#include "json/rows.h"

// One of the two is NULL for a construct that only the other run has.
struct match {
    const struct profile_row *before, *after;
};

// Of struct match, from two arrays of struct profile_row, which it sorts. Each row is in one match.
GArray *matches_find(GArray *before, GArray *after);
