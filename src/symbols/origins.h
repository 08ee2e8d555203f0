// Finds the line of the directive behind a call of the runtime.
#pragma once

#include "symbols/images.h"
#include "symbols/sources.h"

struct origin {
    struct position position;
    uint64_t inside;           // an address in the function that holds the directive
    const struct scope *scope; // that function, if it is known
};

// For the call that ends at `end`. False if the compiler has merged those of several directives.
bool origin_find(struct sources *sources, struct image *image, uint64_t end,
                 enum directive directive, struct origin *origin);
