// Finds a run a results folder that no other run has or will get.
#pragma once

#include "record/files.h"

// Makes `wanted`, or `wanted`-2, -3 and so on if that holds results, and the process's folder in
// it. `claimed` becomes its absolute path. False, with errno, if that can't be done.
bool results_folder_claim(const char *wanted, char claimed[RESULTS_MAX]);
// Takes away a recording that could not begin.
void results_folder_release(const char *claimed);
