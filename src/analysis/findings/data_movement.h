// Turns the library's verdicts on copies and allocations into findings.
#pragma once

#include "analysis/findings/findings.h"

// Appends to an array of struct finding.
void data_movement_find(const struct profile *profile, GArray *findings);
