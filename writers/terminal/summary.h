// The one screen that a run ends with.
#pragma once

#include "analysis/profile.h"

// `written` has a bit of enum output for each file to mention. The caller frees the text.
char *summary_text(const struct profile *profile, unsigned written, bool in_colour);
