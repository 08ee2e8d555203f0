// From what OMPSCOPE_COUNTERS says to the events that PAPI can count together here.
#pragma once

#include "papi_library.h"
#include "record/record.h"

struct counter_names {
    unsigned count;
    char for_papi[COUNTER_LIMIT][PAPI_MAX_STR_LEN + sizeof ":k=1"];
};

// Labels the counters in the recording, and says why any is left out.
void counter_names_choose(struct counter_names *names, const char *list);
