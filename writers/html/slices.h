// A row of the page's timeline, in bounded room. A stretch of one activity is a slice of its own if
// it is as long as the resolution; shorter ones are merged, and their times stay exact.
#pragma once

#include "replay/replay.h"

#include <glib.h>
#include <jansson.h>

// All times are nanoseconds.
struct slice {
    double end;
    double spent[ACTIVITY_COUNT];
    uint32_t subject; // what the thread was in, in terms of the row's owner
    bool is_mixed;    // then `subject` is a sample
};

struct slices {
    GArray *list;
    double span;   // of the whole timeline
    guint buckets; // the list holds about twice as many at most
    uint64_t added;
    double resolution; // 0 while everything fits
};

enum {
    // What a packed slice can tell apart.
    SUBJECT_LIMIT = 1 << 15,
};

struct slices slices_new(double span, guint buckets);
void slices_free(struct slices *slices);
// How many buckets each of so many rows gets, for a page of a few megabytes.
guint slices_buckets(size_t rows);

double slices_end(const struct slices *slices);
// It begins where the last one ended.
void slices_add(struct slices *slices, struct slice slice);
void slices_add_pure(struct slices *slices, double end, enum activity activity, uint32_t subject);

// Of more rows than `most`, keeps the first, and from each group of neighbours the one whose work
// is furthest from the mean. `rows` are struct slices; returns indices, as guint.
GArray *slices_choose(const GPtrArray *rows, size_t most);

// As base64, in the layout of struct packed_slice.
json_t *slices_pack(const struct slices *slices);
// Adds what slices_pack() gave, `delay` later, with each subject replaced from the table.
void slices_unpack(struct slices *slices, const char *packed, double delay, const GArray *subjects);
