// Sites that add a name or a number to another site. Records then need no room for either.
#pragma once

#include "record/process.h"

// The same arguments give the same site, and take no lock from the second time on. `text` may be
// NULL. Gives `base` if there is no site to be had.
unsigned sites_labelled(unsigned base, enum label_type type, uint64_t number, const char *text);

// A sentence for stderr now, and for the results' notes. Each is said once.
__attribute__((format(printf, 1, 2))) void labels_warn(const char *format, ...);
