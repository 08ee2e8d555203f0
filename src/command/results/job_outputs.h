// From the outputs of a job's processes to those of the job.
#pragma once

#include "load/job_folder.h"

#include <stdio.h>

// `processes` and `notes` are from job_list_processes(). Otherwise as outputs_write().
bool job_outputs_write(const char *job, const GArray *processes, GPtrArray *notes, unsigned wanted,
                       FILE *stream);
