// stacks.folded: the call paths as flame graph tools read them, with microseconds of threads' time.
#pragma once

#include "analysis/profile.h"

// The caller frees it.
char *folded_text(const struct profile *profile);
