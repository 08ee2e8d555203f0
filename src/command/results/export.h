// The outputs that stand for a whole job, whether of one process or of many.
#pragma once

// Writes those of `outputs` that are among OUTPUTS_OF_WHOLE_JOB, for a folder that has its
// profile.json. Returns the ones written, after a message for each of the others.
unsigned export_folder(const char *results, unsigned outputs);
