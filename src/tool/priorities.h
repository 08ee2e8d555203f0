// Registers the callbacks. Its table is the only place that knows them.
#pragma once

#include "settings/settings.h"

#include <omp-tools.h>

// Keeps the runtime's answers in `info`.
void priorities_register(ompt_set_callback_t set_callback, const struct settings *settings,
                         struct process_info *info);
