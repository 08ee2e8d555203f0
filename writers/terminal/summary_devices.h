// The summary's table of devices.
#pragma once

#include "analysis/profile.h"
#include "page.h"

// Adds nothing if no device was used.
void summary_add_devices(struct page *page, const struct profile *profile);
