// A hash table for the fold's hot path. Entries start with a 64-bit key, lie side by side in the
// order of insertion, and can be saved as they are.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct table {
    char *entries;
    uint32_t *slots; // entry index + 1, or 0
    uint32_t count;
    uint32_t mask;
    size_t entry_size;
};

#define TABLE_ABSENT UINT32_MAX

bool table_init(struct table *table, size_t entry_size);
void table_free(struct table *table);

// Appends a zeroed entry for a key that is absent. TABLE_ABSENT if memory runs out.
uint32_t table_add(struct table *table, uint64_t key);
// The last entry takes the place of the removed one.
void table_remove(struct table *table, uint32_t index);

static inline void *table_at(const struct table *table, uint32_t index)
{
    return table->entries + index * table->entry_size;
}

static inline uint64_t table_key(const struct table *table, uint32_t index)
{
    return *(const uint64_t *)table_at(table, index);
}

static inline uint32_t table_hash(uint64_t key)
{
    return (uint32_t)((key ^ key >> 32) * 0x9E3779B97F4A7C15 >> 32);
}

static inline uint32_t table_home(const struct table *table, uint64_t key)
{
    return table_hash(key) & table->mask;
}

// The slot that has `key`, or the empty one where it would go.
static inline uint32_t table_slot(const struct table *table, uint64_t key)
{
    uint32_t slot = table_home(table, key);
    while (table->slots[slot] && table_key(table, table->slots[slot] - 1) != key)
        slot = (slot + 1) & table->mask;
    return slot;
}

static inline uint32_t table_find(const struct table *table, uint64_t key)
{
    return table->slots[table_slot(table, key)] - 1;
}
