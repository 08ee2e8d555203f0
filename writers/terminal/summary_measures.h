// The summary's tables of counters, call paths and samples.
#pragma once

#include "analysis/profile.h"
#include "page.h"

// Each starts with an empty line. Adds nothing for what was not measured.
void measures_summary_add(struct page *page, const struct profile *profile);
