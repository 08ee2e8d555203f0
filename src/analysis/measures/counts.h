// The counters' totals for the run, each thread and each construct, and what follows from them.
#pragma once

#include "analysis/constructs.h"

struct totals {
    uint64_t all[COUNTER_LIMIT], wait[COUNTER_LIMIT];
    bool is_counted;
};

struct counts {
    unsigned count; // 0 if none were taken
    const char *names[COUNTER_LIMIT];
    struct totals whole;
    struct totals *threads; // as the run's
    GHashTable *constructs;
};

// Returns how many there are.
unsigned counter_names(const struct recording *recording, const char *names[COUNTER_LIMIT]);

struct counts counts_merge(const struct run *run, const struct constructs *constructs);
void counts_free(struct counts *counts);
// NULL if counters don't apply to it.
const struct totals *counts_of(const struct counts *counts, const struct construct *construct);

enum derived_unit {
    UNIT_RATIO,
    UNIT_SHARE,
    UNIT_PER_SECOND,
};

struct derived {
    const char *key, *heading;
    enum derived_unit unit;
    double value; // NAN if there is nothing to divide by
};

enum {
    MOST_DERIVED = 7,
};

// From the counts outside waits. Every call for a run gives the same figures in the same order.
unsigned counts_derive(const struct counts *counts, const struct totals *totals, uint64_t ns,
                       struct derived derived[MOST_DERIVED]);
