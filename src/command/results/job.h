// Decides who merges the processes of a job, and when.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum job_outcome {
    JOB_LEFT_TO_OTHERS,
    JOB_REPORTED,
    JOB_FAILED,
    JOB_EMPTY, // it has no process
};

// Says that results have changed, and gives up the place `name` if process `pid` owns it. Merges
// and prints the summary, unless another rank or launcher is still to come here.
enum job_outcome job_leave(const char *job, const char *name, uint32_t pid, FILE *stream);

// Merges whatever there is. As report_outputs().
bool job_report(const char *job, unsigned wanted, FILE *stream);
