// The union of intervals that come in about the order of time.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    COVER_INTERVALS = 16384,
};

struct interval {
    uint64_t begin, end;
};

// Zeroed, it is empty. When it is full it forgets its earlier half.
struct cover {
    size_t count;
    struct interval intervals[COVER_INTERVALS]; // apart, and in order
};

// Returns how much of `added` was not covered yet.
uint64_t cover_add(struct cover *cover, struct interval added);
