// Finds copies of what is there already, by hashing the host's side.
#pragma once

#include "offload/waste.h"

enum extent {
    HASHED_NOTHING, // it then equals nothing
    HASHED_SAMPLES,
    HASHED_WHOLE,
};

struct fingerprint {
    uint64_t sampled, whole;
    enum extent extent;
};

// Without the lock. Records the time that it takes as the tool's.
struct fingerprint contents_hash(struct recorder *self, const struct data_operation *copy);

// With the lock held. True if it has recorded the copy as avoidable.
bool contents_sent(struct recorder *self, const struct data_operation *copy,
                   struct fingerprint contents);
void contents_fetched(struct recorder *self, const struct data_operation *copy,
                      struct fingerprint contents);
