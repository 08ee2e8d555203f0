// Reads the recording's modules and sites.
#pragma once

#include "load/recording.h"

void site_file_read(struct recording *recording);
// The folder with the longer of the two copies.
const char *site_file_folder(const struct folders *folders);
