// profile.json
#pragma once

#include "analysis/profile.h"

#include <jansson.h>

enum {
    PROFILE_FORMAT = 1,
};

json_t *profile_describe(const struct profile *profile);
// The file's text. The caller frees it.
char *profile_json(const json_t *described);
