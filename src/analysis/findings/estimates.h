// The blame that each thread's totals can support, for a run without a whole timeline.
#pragma once

#include "analysis/profile.h"

void estimates_blame(const struct profile *profile);
