// Moves what an ended process left in shared memory into its results folder.
#pragma once

#include "load/recording.h"

// Leaves the shared memory, and notes that, if the folder has no room. A copy of the folder
// leaves it too, for the original.
void salvage_shared_memory(const struct recording *recording);
