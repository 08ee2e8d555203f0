// Whether threads had to share CPUs.
#pragma once

#include "analysis/findings.h"

bool oversubscription_find(const struct profile *profile, struct finding *finding);
