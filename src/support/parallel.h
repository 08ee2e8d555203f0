// Spreads independent jobs over the CPUs.
#pragma once

#include <stddef.h>

// How many threads are worth starting; at least 1.
size_t parallel_workers(void);

// Calls `job` for each index below `count`, and returns when all are done.
void parallel_for(size_t count, void (*job)(size_t index, void *data), void *data);
