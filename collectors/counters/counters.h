// Counts with PAPI, on each thread.
#pragma once

// Before any thread records. Says what of `list` can't be counted.
void counters_start(const char *list);
