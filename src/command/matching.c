#include "command/matching.h"

#include <inttypes.h>

enum {
    MOST_PAIRS = 1 << 20,
};

// What stays the same in an edit. Each is tried on the rows that had no like by those before it.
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
    if (*string_at(row->whole, "name"))
        return g_strdup_printf("%s\n%s", row->kind, string_at(row->whole, "name"));
    if (likeness == SAME_LINE && row->line)
        return g_strdup_printf("%s\n%s\n%" PRIu64, row->kind, file, row->line);
    return g_strdup_printf("%s\n%s\n%.*s", row->kind, likeness == SAME_FUNCTION ? "" : file,
                           name_length, row->function);
}

// Above 0. What a construct does says more than how long it takes, and that more than where it is.
static double resemblance(const struct profile_row *one, const struct profile_row *other)
{
    uint64_t iterations = number_at(one->whole, "iterations");
    bool iterates_alike = iterations && iterations == number_at(other->whole, "iterations");
    double time_ratio = (double)MIN(one->time_ns, other->time_ns) /
                        (double)MAX(1, MAX(one->time_ns, other->time_ns));
    return 0.25 + 2.0 * (one->count == other->count) + 2.0 * iterates_alike + time_ratio +
           0.25 * (one->line == other->line);
}

enum step {
    STEP_PAIR,
    STEP_SKIP_BEFORE,
    STEP_SKIP_AFTER,
};

// For each pair of positions, the step that leads to the most resemblance in all that follows.
static uint8_t *find_steps(const GPtrArray *before, const GPtrArray *after)
{
    uint8_t *steps = g_new(uint8_t, (size_t)before->len * after->len);
    double *most = g_new0(double, after->len + 1);
    for (size_t i = before->len; i-- > 0;) {
        double after_both = 0;
        for (size_t j = after->len; j-- > 0;) {
            double paired = after_both + resemblance(before->pdata[i], after->pdata[j]);
            after_both = most[j];
            most[j] = MAX(paired, MAX(after_both, most[j + 1]));
            steps[i * after->len + j] = most[j] == paired       ? STEP_PAIR
                                        : most[j] == after_both ? STEP_SKIP_BEFORE
                                                                : STEP_SKIP_AFTER;
        }
    }
    g_free(most);
    return steps;
}

struct matcher {
    GArray *matches;
    GHashTable *matched;  // rows
    GHashTable *compared; // rows that had something like them in the other run
};

static void add_match(struct matcher *matcher, const struct profile_row *before,
                      const struct profile_row *after)
{
    g_array_append_vals(matcher->matches, &(struct match){before, after}, 1);
    g_hash_table_add(matcher->matched, (void *)before);
    g_hash_table_add(matcher->matched, (void *)after);
}

// Constructs keep their order. Too many to weigh each pair are simply taken in that.
static void match_group(struct matcher *matcher, const GPtrArray *before, const GPtrArray *after)
{
    for (guint i = 0; i < before->len + after->len; i++)
        g_hash_table_add(matcher->compared,
                         i < before->len ? before->pdata[i] : after->pdata[i - before->len]);
    g_autofree uint8_t *steps =
        (size_t)before->len * after->len <= MOST_PAIRS ? find_steps(before, after) : NULL;
    for (size_t i = 0, j = 0; i < before->len && j < after->len;) {
        enum step step = steps ? steps[i * after->len + j] : STEP_PAIR;
        if (step == STEP_PAIR)
            add_match(matcher, before->pdata[i], after->pdata[j]);
        i += step != STEP_SKIP_AFTER;
        j += step != STEP_SKIP_BEFORE;
    }
}

// By key, an array of the rows that have it and are yet to be compared.
static GHashTable *group(const struct matcher *matcher, const GArray *rows, enum likeness likeness)
{
    GHashTable *groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < rows->len; i++) {
        struct profile_row *row = &g_array_index(rows, struct profile_row, i);
        if (g_hash_table_contains(matcher->compared, row))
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
    g_autoptr(GHashTable) compared = g_hash_table_new(NULL, NULL);
    struct matcher matcher = {g_array_new(false, false, sizeof(struct match)), matched, compared};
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
