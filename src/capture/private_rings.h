// Rings for which no file could be made. They die with the process, unless it has time to save
// them.
#pragma once

#include "record/ring.h"

void private_rings_add(struct ring *ring, uint32_t thread);
void private_rings_remove(const struct ring *ring);
void private_rings_forget_parent(void);

// Once their threads stand still. Returns how many events found no room. Async-signal-safe.
uint64_t private_rings_save(const char *folder);
