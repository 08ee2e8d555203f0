// profile.json
#pragma once

#include "analysis/profile.h"

// The caller frees it.
char *profile_json(const struct profile *profile);
