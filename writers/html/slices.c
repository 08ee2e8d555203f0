#include "html/slices.h"

enum {
    BUCKETS_IN_ALL = 48 * 1024,
    MOST_BUCKETS = 8 * 1024,
    MOST_EXACT_SLICES = 8 * MOST_BUCKETS,
};
#define WHOLE_SHARE 255.0

// share/report/timeline.js reads these, as little-endian.
struct packed_slice {
    double end;
    uint16_t subject; // plus SUBJECT_LIMIT if it is mixed
    uint8_t shares[ACTIVITY_COUNT];
};
_Static_assert(sizeof(struct packed_slice) == 16, "the page depends on it");

struct slices slices_new(double span, guint buckets)
{
    return (struct slices){g_array_new(false, false, sizeof(struct slice)), span, buckets, 0, 0};
}

void slices_free(struct slices *slices)
{
    g_array_unref(slices->list);
}

guint slices_buckets(size_t rows)
{
    return (guint)CLAMP(BUCKETS_IN_ALL / MAX(1, rows), 1, MOST_BUCKETS);
}

static struct slice *slice_at(const struct slices *slices, guint index)
{
    return &g_array_index(slices->list, struct slice, index);
}

static double end_of_first(const struct slices *slices, guint count)
{
    return count ? slice_at(slices, count - 1)->end : 0;
}

double slices_end(const struct slices *slices)
{
    return end_of_first(slices, slices->list->len);
}

static bool are_alike(const struct slice *one, const struct slice *other)
{
    bool alike = !one->is_mixed && !other->is_mixed && one->subject == other->subject;
    for (int activity = 0; alike && activity < ACTIVITY_COUNT; activity++)
        alike = (one->spent[activity] > 0) == (other->spent[activity] > 0);
    return alike;
}

// Into the last of the first `count`, if they are alike or both short.
static bool merge(struct slices *slices, guint count, const struct slice *next)
{
    if (count == 0)
        return false;
    struct slice *last = slice_at(slices, count - 1);
    double length = last->end - end_of_first(slices, count - 1), added = next->end - last->end;
    bool alike = are_alike(last, next);
    if (!alike && MAX(length, added) >= slices->resolution)
        return false;
    // The piece that completes a bucket is a fair sample of it: a longer one is likelier to.
    last->subject = next->subject;
    last->is_mixed = !alike;
    last->end = next->end;
    for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
        last->spent[activity] += next->spent[activity];
    return true;
}

static void coarsen(struct slices *slices)
{
    guint kept = 0;
    slices->resolution = slices->span / slices->buckets;
    for (guint i = 0; i < slices->list->len; i++)
        if (!merge(slices, kept, slice_at(slices, i)))
            *slice_at(slices, kept++) = *slice_at(slices, i);
    g_array_set_size(slices->list, kept);
}

void slices_add(struct slices *slices, struct slice slice)
{
    slice.end = MIN(slice.end, slices->span);
    if (!(slice.end > slices_end(slices)))
        return;
    if (!merge(slices, slices->list->len, &slice))
        g_array_append_val(slices->list, slice);
    // Slices that are alike take no room, but sampling each of millions takes time.
    if (slices->resolution == 0 &&
        (slices->list->len > 2 * slices->buckets || ++slices->added > MOST_EXACT_SLICES))
        coarsen(slices);
}

void slices_add_pure(struct slices *slices, double end, enum activity activity, uint32_t subject)
{
    struct slice slice = {.end = end, .subject = subject};
    slice.spent[activity] = end - slices_end(slices);
    slices_add(slices, slice);
}

GArray *slices_choose(const GPtrArray *rows, size_t most)
{
    g_autofree double *work = g_new0(double, rows->len + 1);
    double mean = 0;
    for (guint row = 0; row < rows->len; row++) {
        const struct slices *slices = rows->pdata[row];
        for (guint i = 0; i < slices->list->len; i++)
            work[row] += slice_at(slices, i)->spent[ACTIVITY_USEFUL];
        mean += work[row] / rows->len;
    }
    GArray *chosen = g_array_new(false, false, sizeof(guint));
    size_t count = MIN(most, rows->len);
    for (guint row = 0; chosen->len < count;) {
        size_t last = chosen->len * (rows->len - 1) / MAX(1, count - 1);
        guint best = row;
        for (; row <= last; row++)
            best = ABS(work[row] - mean) > ABS(work[best] - mean) ? row : best;
        g_array_append_val(chosen, best);
    }
    return chosen;
}

static struct packed_slice pack(const struct slice *slice)
{
    struct packed_slice packed = {
        .end = slice->end,
        .subject = (uint16_t)(slice->subject + (slice->is_mixed ? SUBJECT_LIMIT : 0))};
    double total = 0;
    for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
        total += slice->spent[activity];
    double scale = total > 0 ? WHOLE_SHARE / total : 0;
    for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
        packed.shares[activity] = (uint8_t)(slice->spent[activity] * scale + 0.5);
    return packed;
}

json_t *slices_pack(const struct slices *slices)
{
    struct packed_slice *packed = g_new(struct packed_slice, slices->list->len + 1);
    for (guint i = 0; i < slices->list->len; i++)
        packed[i] = pack(slice_at(slices, i));
    g_autofree char *text = g_base64_encode((guchar *)packed, slices->list->len * sizeof *packed);
    g_free(packed);
    return json_string_nocheck(text);
}

void slices_unpack(struct slices *slices, const char *packed, double delay, const GArray *subjects)
{
    gsize size = 0;
    g_autofree struct packed_slice *list = (void *)g_base64_decode(packed, &size);
    slices_add_pure(slices, delay, ACTIVITY_IDLE, 0);
    for (size_t i = 0; i < size / sizeof *list; i++) {
        unsigned subject = list[i].subject % SUBJECT_LIMIT;
        struct slice slice = {
            .end = list[i].end + delay,
            .subject = subject < subjects->len ? g_array_index(subjects, uint32_t, subject) : 0,
            .is_mixed = list[i].subject >= SUBJECT_LIMIT};
        double length = MIN(slice.end, slices->span) - slices_end(slices);
        for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
            slice.spent[activity] = length * list[i].shares[activity] / WHOLE_SHARE;
        slices_add(slices, slice);
    }
}
