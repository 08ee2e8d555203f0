/* An untied task can run on several locations within one tick. This guesses their order. */
#pragma once

#include "trace.h"

/* Whether the thread's next event switches to a task that another of the `tied` threads, which
 * all have events at the same time, should run first. */
bool tie_should_yield(const Trace *trace, const GPtrArray *tied, const Thread *thread);
