// The parts of profile.json that explain the run: findings, blame and the task graph.
#pragma once

#include "analysis/profile.h"

#include <jansson.h>

void answers_json_add(json_t *root, const struct profile *profile);
