// Says what limits a run's figures.
#pragma once

#include "analysis/profile.h"

void caveats_note(const struct profile *profile);
