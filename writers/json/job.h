// profile.json of a whole job, from those of its processes.
#pragma once

#include "load/job_folder.h"

#include <jansson.h>

struct job_profile;

// `start_unix_ns` is that of the first process. `ranks` is 0 if there are none, or it is unknown.
struct job_profile *job_profile_new(uint64_t start_unix_ns, uint32_t ranks);
// In the order of job_list_processes(). Takes `profile` over.
void job_profile_add(struct job_profile *job, const struct job_process *process, json_t *profile);
// `notes` has a sentence for each process that had to be left out. Frees `job`.
json_t *job_profile_finish(struct job_profile *job, const GPtrArray *notes);
