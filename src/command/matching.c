#include "command/matching.h"

#include <inttypes.h>

enum {
    LARGEST_TABLE = 1 << 24, // of align()
};

// What stays the same in an edit. Each is tried on the rows that those before it left unmatched.
enum likeness {
    SAME_FILE_AND_FUNCTION,
    SAME_FUNCTION, // moved to another file
    SAME_LINE,     // in a renamed function
    LIKENESSES,
};

static char *key_of(const struct profile_row *row, enum likeness likeness)
{
    const char *slash = strrchr(row->file, '/'), *file = slash ? slash + 1 : row->file;
    int name_length = (int)(profile_row_offset(row) - row->function);
    if (likeness == SAME_LINE && row->line)
        return g_strdup_printf("%s\n%s\n%" PRIu64, row->kind, file, row->line);
    return g_strdup_printf("%s\n%s\n%.*s", row->kind, likeness == SAME_FUNCTION ? "" : file,
                           name_length, row->function);
}

static bool differ_in(const struct profile_row *one, const struct profile_row *other,
                      const char *field)
{
    return number_at(one->whole, field) != number_at(other->whole, field);
}

// What a construct does says more than how long it takes, and that more than where it is.
static double unlikeness(const struct profile_row *one, const struct profile_row *other)
{
    double time_ratio = (double)MIN(one->time_ns, other->time_ns) /
                        (double)MAX(1, MAX(one->time_ns, other->time_ns));
    return 2.0 * (one->count != other->count) + 2.0 * differ_in(one, other, "iterations") +
           (1 - time_ratio) + 0.25 * (one->line != other->line);
}

// Each of the `fewer` gets one of the `more`, in order. Returns how many of those are passed over
// before each, for the least unlikeness in all.
static guint *align(const GPtrArray *fewer, const GPtrArray *more)
{
    size_t count = fewer->len, width = MIN(more->len - count, LARGEST_TABLE / MAX(1, count)) + 1;
    g_autofree double *least = g_new0(double, width); // so far, with at most so many passed over
    g_autofree bool *is_taken = g_new(bool, count *width);
    for (size_t i = 0; i < count; i++)
        for (size_t passed = 0; passed < width; passed++) {
            double cost = least[passed] + unlikeness(fewer->pdata[i], more->pdata[i + passed]);
            bool takes = is_taken[i * width + passed] = passed == 0 || cost < least[passed - 1];
            least[passed] = takes ? cost : least[passed - 1];
        }
    guint *passed_over = g_new(guint, count);
    for (size_t i = count, passed = width - 1; i-- > 0;) {
        while (!is_taken[i * width + passed])
            passed--;
        passed_over[i] = (guint)passed;
    }
    return passed_over;
}

struct matcher {
    GArray *matches;
    GHashTable *matched; // rows
};

static void add_match(struct matcher *matcher, const struct profile_row *before,
                      const struct profile_row *after)
{
    g_array_append_vals(matcher->matches, &(struct match){before, after}, 1);
    g_hash_table_add(matcher->matched, (void *)before);
    g_hash_table_add(matcher->matched, (void *)after);
}

static void match_group(struct matcher *matcher, const GPtrArray *before, const GPtrArray *after)
{
    bool has_grown = before->len <= after->len;
    g_autofree guint *passed = has_grown ? align(before, after) : align(after, before);
    for (guint i = 0; i < MIN(before->len, after->len); i++)
        add_match(matcher, before->pdata[has_grown ? i : i + passed[i]],
                  after->pdata[has_grown ? i + passed[i] : i]);
}

// By key, an array of the unmatched rows that have it.
static GHashTable *group(const struct matcher *matcher, const GArray *rows, enum likeness likeness)
{
    GHashTable *groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < rows->len; i++) {
        struct profile_row *row = &g_array_index(rows, struct profile_row, i);
        if (g_hash_table_contains(matcher->matched, row))
            continue;
        g_autofree char *key = key_of(row, likeness);
        GPtrArray *members = g_hash_table_lookup(groups, key);
        if (!members)
            g_hash_table_insert(groups, g_steal_pointer(&key), members = g_ptr_array_new());
        g_ptr_array_add(members, row);
    }
    return groups;
}

static void add_unmatched(struct matcher *matcher, const GArray *rows, bool are_before)
{
    for (guint i = 0; i < rows->len; i++) {
        const struct profile_row *row = &g_array_index(rows, struct profile_row, i);
        if (!g_hash_table_contains(matcher->matched, row))
            add_match(matcher, are_before ? row : NULL, are_before ? NULL : row);
    }
}

GArray *matches_find(GArray *before, GArray *after)
{
    g_autoptr(GHashTable) matched = g_hash_table_new(NULL, NULL);
    struct matcher matcher = {g_array_new(false, false, sizeof(struct match)), matched};
    g_array_sort(before, profile_rows_by_place);
    g_array_sort(after, profile_rows_by_place);
    for (enum likeness likeness = 0; likeness < LIKENESSES; likeness++) {
        g_autoptr(GHashTable) groups_before = group(&matcher, before, likeness);
        g_autoptr(GHashTable) groups_after = group(&matcher, after, likeness);
        GHashTableIter groups;
        g_hash_table_iter_init(&groups, groups_before);
        for (void *key, *members; g_hash_table_iter_next(&groups, &key, &members);)
            if (g_hash_table_contains(groups_after, key))
                match_group(&matcher, members, g_hash_table_lookup(groups_after, key));
    }
    add_unmatched(&matcher, before, true);
    add_unmatched(&matcher, after, false);
    return matcher.matches;
}
