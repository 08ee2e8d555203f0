// What a join adds up. Each portion has totals of its own, in a join without threads.
#pragma once

#include "join/join.h"
#include "support/tables.h"

void totals_start(struct join *join);
// All but those of the locks, which are not cut.
void totals_add(struct join *join, const struct join *part);
void totals_free(struct join *join);

void ticks_add_all(struct table *table, const struct table *more);
static inline void ticks_add(struct table *table, uint64_t key, uint64_t ticks)
{
    ((struct keyed_ticks *)tables_entry(table, key))->ticks += ticks;
}
