// Finds the innermost of many address ranges, which may nest but not cross.
#pragma once

#include <glib.h>
#include <stdint.h>

struct range {
    uint64_t start, end;
    void *value;
    const struct range *outer;
};

GArray *ranges_new(void);

// Of two equal ranges, the one added later counts as the inner.
void ranges_add(GArray *ranges, uint64_t start, uint64_t end, void *value);

// Call once, after the last ranges_add() and before the first ranges_find().
void ranges_seal(GArray *ranges);

const struct range *ranges_find(const GArray *ranges, uint64_t address);
