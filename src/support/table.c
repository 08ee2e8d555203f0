#include "support/table.h"

#include <stdlib.h>

enum {
    FIRST_SLOTS = 32,
    SLOTS_PER_ENTRY = 4,
};

static bool resize(struct table *table, size_t slot_count)
{
    uint32_t *slots = slot_count <= UINT32_MAX ? calloc(slot_count, sizeof *slots) : NULL;
    char *entries =
        slots ? realloc(table->entries, slot_count / SLOTS_PER_ENTRY * table->entry_size) : NULL;
    if (!entries) {
        free(slots);
        return false;
    }
    free(table->slots);
    table->entries = entries;
    table->slots = slots;
    table->mask = (uint32_t)(slot_count - 1);
    for (uint32_t index = 0; index < table->count; index++)
        slots[table_slot(table, table_key(table, index))] = index + 1;
    return true;
}

bool table_init(struct table *table, size_t entry_size)
{
    *table = (struct table){.entry_size = entry_size};
    return resize(table, FIRST_SLOTS);
}

void table_free(struct table *table)
{
    free(table->entries);
    free(table->slots);
}

uint32_t table_add(struct table *table, uint64_t key)
{
    size_t slot_count = (size_t)table->mask + 1;
    if (table->count == slot_count / SLOTS_PER_ENTRY && !resize(table, 2 * slot_count))
        return TABLE_ABSENT;
    uint32_t index = table->count++;
    memset(table_at(table, index), 0, table->entry_size);
    memcpy(table_at(table, index), &key, sizeof key);
    table->slots[table_slot(table, key)] = index + 1;
    return index;
}

void table_remove(struct table *table, uint32_t index)
{
    // Later keys of the same run move back into the hole, unless that is before their home.
    uint32_t hole = table_slot(table, table_key(table, index));
    for (uint32_t slot = (hole + 1) & table->mask; table->slots[slot];
         slot = (slot + 1) & table->mask) {
        uint32_t home = table_home(table, table_key(table, table->slots[slot] - 1));
        if (((slot - home) & table->mask) >= ((slot - hole) & table->mask)) {
            table->slots[hole] = table->slots[slot];
            hole = slot;
        }
    }
    table->slots[hole] = 0;

    uint32_t last = --table->count;
    if (index != last) {
        table->slots[table_slot(table, table_key(table, last))] = index + 1;
        memcpy(table_at(table, index), table_at(table, last), table->entry_size);
    }
}
