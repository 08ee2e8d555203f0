// Reports once, however the process ends.
#pragma once

#include "record/process.h"

// If another thread is at it, never returns before that one is done. Async-signal-safe.
void ending_report(enum ending ending, int code);
