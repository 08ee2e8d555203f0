#include "offload/waste.h"

#include "support/table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    MOST_RANGES = 1 << 18,
};

struct range *waste_range(const struct data_operation *operation)
{
    static struct table ranges;
    uint64_t parts[] = {operation->host, operation->bytes,
                        (uint64_t)operation->device->number << 32 | operation->identity};
    uint64_t key = XXH3_64bits(parts, sizeof parts);
    if (UNLIKELY(ranges.count == MOST_RANGES)) {
        table_free(&ranges);
        ranges = (struct table){0};
    }
    if (UNLIKELY(!ranges.slots) && !table_init(&ranges, sizeof(struct range)))
        return NULL;
    uint32_t index = table_find(&ranges, key);
    if (index == TABLE_ABSENT)
        index = table_add(&ranges, key);
    return index == TABLE_ABSENT ? NULL : table_at(&ranges, index);
}

uint64_t waste_claim(struct interval time)
{
    static struct cover claimed;
    return cover_add(&claimed, time);
}
