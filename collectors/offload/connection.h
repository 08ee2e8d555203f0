#pragma once

#include <stdbool.h>

// Whether libomptarget is loaded.
bool connection_is_wanted(void);

// Leaves a note for the summary if libomptarget is loaded, but can't report to the tool.
void connection_check(void);
