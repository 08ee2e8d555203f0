// Finds where a site really entered the runtime. A function that ends by jumping there leaves the
// return address of its own caller, and an outlined body that does so leaves the runtime's.
#pragma once

#include "symbols/images.h"

struct tail_calls;

// A call of the runtime, or a jump to it.
struct entrance {
    struct image *image;
    uint64_t end;
};

struct tail_calls *tail_calls_new(struct images *images);
void tail_calls_free(struct tail_calls *tail_calls);

// Of struct entrance, for the caller to free: all that the site can have taken. Empty if unknown.
GArray *tail_calls_resolve(struct tail_calls *tail_calls, const struct site *site);
