// table.h for the command, which ends when memory runs out.
#pragma once

#include "support/table.h"

#include <glib.h>

static inline void tables_start(struct table *table, size_t entry_size)
{
    if (!table_init(table, entry_size))
        g_error("out of memory");
}

// Zeroed if it is new. Valid until the table next changes.
static inline void *tables_entry(struct table *table, uint64_t key)
{
    uint32_t index = table_find(table, key);
    if (index == TABLE_ABSENT && (index = table_add(table, key)) == TABLE_ABSENT)
        g_error("out of memory");
    return table_at(table, index);
}

// NULL if there is none.
static inline void *tables_find(const struct table *table, uint64_t key)
{
    uint32_t index = table_find(table, key);
    return index == TABLE_ABSENT ? NULL : table_at(table, index);
}
