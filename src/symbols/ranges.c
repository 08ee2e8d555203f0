#include "symbols/ranges.h"

#include "support/order.h"

GArray *ranges_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct range));
}

void ranges_add(GArray *ranges, uint64_t start, uint64_t end, void *value)
{
    // Linkers move the code that they discard to address 0.
    if (start == 0 || start >= end)
        return;
    struct range range = {.start = start, .end = end, .value = value};
    g_array_append_val(ranges, range);
}

static int compare_outer_first(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return DESCENDING(a->end, b->end);
}

static const struct range *first_reaching(const struct range *range, uint64_t address)
{
    while (range && range->end <= address)
        range = range->outer;
    return range;
}

void ranges_seal(GArray *ranges)
{
    g_array_sort(ranges, compare_outer_first);
    for (guint i = 1; i < ranges->len; i++) {
        struct range *range = &g_array_index(ranges, struct range, i);
        range->outer = first_reaching(range - 1, range->start);
    }
}

const struct range *ranges_find(const GArray *ranges, uint64_t address)
{
    guint low = 0, high = ranges->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(ranges, struct range, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? first_reaching(&g_array_index(ranges, struct range, low - 1), address) : NULL;
}
