// From one process's recording to its outputs.
#pragma once

#include "analysis/profile.h"

#include <stdio.h>

enum {
    // Beside those of enum output: only what a page needs, as in html/sketch.h.
    OUTPUT_SKETCH = 1 << 16,
    OUTPUTS_OF_WHOLE_JOB = OUTPUT_HTML | OUTPUT_CHROME | OUTPUT_CSV,
};

// `wanted` has a bit of enum output for each. If the summary is one and `stream` is not NULL, it is
// also printed. False, after a message, if one could not be written.
bool outputs_write(const struct recording *recording, unsigned wanted, FILE *stream);
// What a process of a job writes in place of `wanted`: some outputs exist only for the whole job.
unsigned outputs_of_member(unsigned wanted);

// Replaces the output's file, and frees `text`. Returns NULL, or a sentence that the caller frees.
char *output_store(const char *results, enum output output, char *text);
// That sentence.
char *output_describe_failure(enum output output, const char *cause);
