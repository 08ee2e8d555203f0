// Says what limits a run's figures.
#pragma once

#include "analysis/profile.h"

void caveats_note(const struct profile *profile);

// Names the waits that look like work in the loop, or is NULL.
const char *caveats_hidden_waits(const struct profile *profile, const struct construct *loop);
