// Why threads wait for a lock, a critical section or their turn.
#pragma once

#include "analysis/findings/findings.h"

#define ADVICE_FOR_REDUCTION "reduce less data or less often, or make the combiner cheaper"

// Fills in the cause and the advice.
bool contention_find(const struct profile *profile, const struct construct *holder,
                     struct finding *finding);
