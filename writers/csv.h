// constructs.csv, as RFC 4180 has it, in UTF-8. No cell can be taken for a formula.
#pragma once

#include <jansson.h>

// From the content of profile.json. The caller frees the text.
char *csv_text(const json_t *profile);
