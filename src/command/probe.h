// Measures a trivial OpenMP run, to see what works.
#pragma once

#include "json/rows.h"

struct probe {
    json_t *profile; // NULL if nothing was measured
    char *said;      // the first thing that ompscope said about it, or ""
};

// `runtime` is a library's name or path. `option` is one of `ompscope run`.
struct probe probe_run(const char *runtime, const char *option);
void probe_clear(struct probe *probe);
