/* Acquisitions and releases of a lock alternate, numbered from 1. Ids are per process. */
#pragma once

#include "trace.h"

void locks_start(Trace *trace);
bool lock_acquire(Trace *trace, Thread *thread, uint32_t id, uint32_t order);
bool lock_release(Trace *trace, Thread *thread, uint32_t id, uint32_t order);
