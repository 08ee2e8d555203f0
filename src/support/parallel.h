// Spreads independent jobs over the CPUs.
#pragma once

#include <stddef.h>

typedef void parallel_job(size_t index, void *data);

// How many threads are worth starting; at least 1.
size_t parallel_workers(void);

// Calls `job` for each index below `count`, and returns when all are done.
void parallel_for(size_t count, parallel_job *job, void *data);

// Threads that stay for many short rounds of jobs. The caller is one of the `workers`.
struct crew *crew_new(size_t workers);
// As parallel_for().
void crew_run(struct crew *crew, size_t count, parallel_job *job, void *data);
void crew_free(struct crew *crew);
