// Whether threads had to share CPUs.
#pragma once

#include "analysis/findings/findings.h"

bool oversubscription_find(const struct profile *profile, struct finding *finding);
