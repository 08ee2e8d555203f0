// A job's findings: what fixing one would gain the whole job, and what no process can see alone.
#pragma once

#include "load/job_folder.h"

#include <jansson.h>

struct job_findings;

struct job_findings *job_findings_new(void);
// For each process in turn, before its profile is merged. `start_ns` counts from the job's start.
void job_findings_add(struct job_findings *job, const struct job_process *process,
                      uint64_t start_ns, json_t *profile);
// Completes the merged list, but doesn't sort it. Frees `job`.
void job_findings_finish(struct job_findings *job, json_t *findings, const json_t *processes,
                         uint64_t wall_ns);
