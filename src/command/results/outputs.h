// From one process's recording to its outputs.
#pragma once

#include "analysis/profile.h"

#include <stdio.h>

enum {
    // Beside those of enum output: only what a page needs, as in html/sketch.h.
    OUTPUT_SKETCH = 1 << 16,
    OUTPUTS_OF_WHOLE_JOB = OUTPUT_HTML | OUTPUT_CHROME | OUTPUT_CSV,
};

enum written {
    WRITTEN_ALL,
    WRITTEN_IN_PART,
    WRITTEN_NOTHING, // the recording is unreadable, or has less than its earlier results
};

// `wanted` has a bit of enum output for each. If the summary is one and `stream` is not NULL, it is
// also printed. Any failure has a message.
enum written outputs_write(const struct recording *recording, unsigned wanted, FILE *stream);
// True, after a message, if the recording has lost something since its profile.json was made.
bool outputs_refuse_if_decayed(const struct profile *profile);
// That message. `whole` is such as "job".
void outputs_say_decayed(const char *whole, const char *results, const char *lost);
// What a process of a job writes in place of `wanted`: some outputs exist only for the whole job.
unsigned outputs_of_member(unsigned wanted);

// Replaces the output's file, and frees `text`. Returns NULL, or a sentence that the caller frees.
char *output_store(const char *results, enum output output, char *text);
// That sentence.
char *output_describe_failure(enum output output, const char *cause);
// That sentence for a job's output that would lack the process in `folder`.
char *output_describe_gap(enum output output, const char *folder);
