// report.html: one file that needs no network, of a few megabytes at most.
#pragma once

#include <jansson.h>

// From the content of profile.json, and a sketch. The caller frees the text.
char *report_html(const json_t *profile, const json_t *sketch);
