// Takes the place of counters.c in a build without PAPI.
#include "counters.h"

#include "capture/labels.h"

void counters_start(const char *list)
{
    (void)list;
    labels_warn("There are no counters: this ompscope was built without PAPI.");
}
