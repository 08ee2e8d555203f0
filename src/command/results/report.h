// From a results folder to its outputs.
#pragma once

#include <stdbool.h>
#include <stdio.h>

// Writes a recording's outputs, and its summary to `stream`. False, after a message, on a failure.
bool report_folder(const char *results, FILE *stream);
// The same, but only if its process has gone without doing so.
bool report_if_abandoned(const char *results, FILE *stream);
// Writes the `wanted` of enum output, or for 0 those that the run asked for. `stream` may be NULL.
bool report_outputs(const char *results, unsigned wanted, FILE *stream);
// For one process of a job: what the job's outputs are made from, and the `wanted` ones. False
// if its recording is unreadable, or has less than its earlier results.
bool report_member(const char *results, unsigned wanted);
