#include "offload/cover.h"

#include <string.h>

// The first that ends at `time` or later. Mostly that is none.
static size_t first_reaching(const struct cover *cover, uint64_t time)
{
    size_t low = 0, high = cover->count;
    for (size_t step = 1; step <= high; step *= 2) {
        if (cover->intervals[high - step].end < time) {
            low = high - step + 1;
            break;
        }
        high -= step;
    }
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (cover->intervals[middle].end < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t cover_add(struct cover *cover, struct interval added)
{
    struct interval *intervals = cover->intervals;
    if (added.end <= added.begin)
        return 0;
    if (cover->count == COVER_INTERVALS) {
        cover->count /= 2;
        memcpy(intervals, intervals + cover->count, cover->count * sizeof *intervals);
    }
    size_t first = first_reaching(cover, added.begin), after = first;
    uint64_t covered = 0;
    for (; after < cover->count && intervals[after].begin <= added.end; after++) {
        covered += intervals[after].end - intervals[after].begin;
        added.begin = intervals[after].begin < added.begin ? intervals[after].begin : added.begin;
        added.end = intervals[after].end > added.end ? intervals[after].end : added.end;
    }
    if (after < cover->count)
        memmove(intervals + first + 1, intervals + after,
                (cover->count - after) * sizeof *intervals);
    cover->count = cover->count + 1 - (after - first);
    intervals[first] = added;
    return added.end - added.begin - covered;
}
