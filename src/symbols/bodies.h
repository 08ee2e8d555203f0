// Places GCC's loops, `sections`, `single`, `ordered` and `taskgroup`. Their calls of the runtime
// have no line, so the code of their bodies, found by following the jumps, has to tell.
#pragma once

#include "symbols/origins.h"

// Replaces the call that ends a worksharing construct by the one that begins it, if there is one.
bool body_find_begin(struct image *image, struct call *call);

// False unless `call` begins one of these constructs or is its barrier, and its body has lines.
bool body_origin(struct sources *sources, struct image *image, const struct call *call,
                 struct origin *origin);
