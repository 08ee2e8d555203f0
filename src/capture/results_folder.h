// Finds a run a results folder that no other run has or will get.
#pragma once

#include "record/files.h"
#include "record/rank.h"

// A name for the folder of the program at `path`. `rank` may be NULL, here and below.
void results_folder_name(const char *path, const struct rank *rank, char name[RESULTS_MAX]);
// Makes `wanted`, or `wanted`-2, -3 and so on if that holds another run's results. In it, makes the
// process's folder, or takes the rank's place. `claimed` becomes its absolute path. False, with
// errno, if that can't be done.
bool results_folder_claim(const char *wanted, const struct rank *rank, char claimed[RESULTS_MAX]);
// Takes away a recording that could not begin.
void results_folder_release(const char *claimed);
