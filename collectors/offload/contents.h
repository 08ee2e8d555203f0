// Finds copies of what is there already, by hashing the host's side.
#pragma once

#include "offload/waste.h"

struct fingerprint {
    uint64_t sampled, whole;
    bool has_whole;
};

// Without the lock. Records the time that it takes as the tool's.
struct fingerprint contents_hash(struct recorder *self, const struct data_operation *copy);

// With the lock held. True if it has recorded the copy as avoidable.
bool contents_sent(struct recorder *self, const struct data_operation *copy,
                   struct fingerprint contents);
void contents_fetched(struct recorder *self, const struct data_operation *copy,
                      struct fingerprint contents);
// For a copy from the device that can't be hashed.
void contents_forget(const struct data_operation *copy);
