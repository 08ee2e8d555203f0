#include "merge.h"

#include "rows.h"
#include "support/order.h"

struct json_merge {
    json_t *sum;
    GHashTable *entries; // of the sum's lists, by the list's address and the entry's identity
};

static const char *const naming_integers[] = {"format", "line", "device", "stream", "id", NULL};
static const char *const largest_integers[] = {"team_size", "covers_ns", "paused_ns", NULL};
// These come from the process with the largest gain.
static const char *const told_by_worst[] = {"message", "worst_process", NULL};
// These differ with how one source line was inlined or linked.
static const char *const beside_a_line[] = {"function", "module", NULL};
// Lists whose order has a meaning.
static const char *const sequences[] = {"frames", "callbacks", NULL};

// How much each side counts in a mean.
struct weights {
    double sum, addend;
};

static void append_identity(GString *identity, json_t *entry)
{
    g_string_append(identity, string_of(entry));
    bool has_line = json_object_get(entry, "kind") && number_at(entry, "line");
    const char *key;
    json_t *value;
    json_object_foreach(entry, key, value) {
        if (json_is_string(value) && !g_strv_contains(told_by_worst, key) &&
            !(has_line && g_strv_contains(beside_a_line, key)))
            g_string_append_printf(identity, "%zu:%s", json_string_length(value), string_of(value));
        else if (json_is_integer(value) && g_strv_contains(naming_integers, key))
            g_string_append_printf(identity, "%" JSON_INTEGER_FORMAT ",",
                                   json_integer_value(value));
        else if (json_object_get(value, "kind"))
            append_identity(identity, value);
    }
}

static void merge_object(struct json_merge *merge, json_t *sum, json_t *addend,
                         struct weights weights);

static void merge_list(struct json_merge *merge, json_t *sum, json_t *addend)
{
    size_t index;
    json_t *entry;
    json_array_foreach(addend, index, entry) {
        GString *identity = g_string_new("");
        g_string_printf(identity, "%p ", (void *)sum);
        append_identity(identity, entry);
        json_t *known = g_hash_table_lookup(merge->entries, identity->str);
        if (!known) {
            known = json_is_object(entry) ? json_object() : json_incref(entry);
            json_array_append_new(sum, known);
        }
        g_hash_table_insert(merge->entries, g_string_free(identity, false), known);
        if (json_is_object(known))
            merge_object(merge, known, entry, (struct weights){1, 1});
    }
}

// Both ascend, and a new process goes last, so the search starts from the end.
static void merge_columns(json_t *sum, json_t *addend)
{
    const char *first = json_object_iter_key(json_object_iter(addend)), *key;
    const json_t *names = first ? json_object_get(addend, first) : NULL;
    const json_t *known = first ? json_object_get(sum, first) : NULL;
    size_t at = json_array_size(known);
    for (size_t i = json_array_size(names); i-- > 0;) {
        uint64_t name = number_of(json_array_get(names, i));
        while (at > 0 && number_of(json_array_get(known, at - 1)) > name)
            at--;
        bool is_known = at > 0 && number_of(json_array_get(known, at - 1)) == name;
        json_t *column;
        json_object_foreach(sum, key, column) {
            uint64_t value = number_of(json_array_get(json_object_get(addend, key), i));
            json_t *cell = json_array_get(column, at - 1);
            if (!is_known)
                json_array_insert_new(column, at, json_integer((json_int_t)value));
            else if (column != known)
                json_integer_set(cell, (json_int_t)MIN(INT64_MAX, number_of(cell) + value));
        }
    }
}

static double mean_of(const json_t *sum, const json_t *addend, struct weights weights)
{
    double share = weights.addend / MAX(1, weights.sum + weights.addend);
    return json_number_value(sum) * (1 - share) + json_number_value(addend) * share;
}

static uint64_t merge_integer(const char *key, const json_t *sum, const json_t *addend,
                              struct weights counts)
{
    uint64_t one = number_of(sum), other = number_of(addend);
    if (g_str_has_prefix(key, "min_"))
        return MIN(one, other);
    if (g_str_has_prefix(key, "max_") || g_strv_contains(largest_integers, key))
        return MAX(one, other);
    if (g_str_has_prefix(key, "mean_")) {
        double mean = mean_of(sum, addend, counts) + 0.5;
        return (uint64_t)CLAMP(mean, 0, 0x1p62);
    }
    return one + other;
}

static struct weights weights_at(const json_t *sum, const json_t *addend, const char *key,
                                 struct weights otherwise)
{
    if (!json_is_integer(json_object_get(addend, key)))
        return otherwise;
    return (struct weights){(double)number_at(sum, key), (double)number_at(addend, key)};
}

static bool is_taken_whole(const char *key, const json_t *value)
{
    return json_is_array(value)
               ? g_strv_contains(sequences, key) || json_is_number(json_array_get(value, 0))
               : !json_is_object(value) || g_str_has_prefix(key, "per_");
}

static void merge_object(struct json_merge *merge, json_t *sum, json_t *addend,
                         struct weights weights)
{
    weights = weights_at(sum, addend, "time_ns", weights_at(sum, addend, "wall_ns", weights));
    struct weights counts = weights_at(sum, addend, "count", weights);
    bool is_worse = number_at(addend, "max_gain_ns") > number_at(sum, "max_gain_ns");
    const char *key;
    json_t *value;
    json_object_foreach(addend, key, value) {
        json_t *known = json_object_get(sum, key);
        if (!known && !is_taken_whole(key, value))
            json_object_set_new(sum, key,
                                known = json_is_array(value) ? json_array() : json_object());
        if (!known || json_is_null(value) || (json_is_false(value) && json_is_true(known)) ||
            (is_worse && g_strv_contains(told_by_worst, key)))
            json_object_set(sum, key, value);
        else if (json_is_integer(known) && !g_strv_contains(naming_integers, key))
            json_integer_set(known,
                             (json_int_t)MIN(INT64_MAX, merge_integer(key, known, value, counts)));
        else if (json_is_real(known))
            json_real_set(known, mean_of(known, value, weights));
        else if (json_is_object(known) && g_str_has_prefix(key, "per_"))
            merge_columns(known, value);
        else if (json_is_object(known))
            merge_object(merge, known, value, weights);
        else if (json_is_array(known) && !is_taken_whole(key, value))
            merge_list(merge, known, value);
    }
}

struct json_merge *json_merge_new(void)
{
    struct json_merge merge = {json_object(),
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return g_memdup2(&merge, sizeof merge);
}

void json_merge_add(struct json_merge *merge, json_t *profile)
{
    merge_object(merge, merge->sum, profile, (struct weights){1, 1});
    json_decref(profile);
}

static uint64_t importance(const json_t *entry)
{
    static const char *const keys[] = {"gain_ns", "time_ns", "wait_ns", "bytes"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (json_object_get(entry, keys[i]))
            return number_at(entry, keys[i]);
    return 0;
}

static int most_important_first(const void *a, const void *b)
{
    uint64_t one = importance(*(json_t *const *)a), other = importance(*(json_t *const *)b);
    return DESCENDING(one, other);
}

static void sort_lists(json_t *object);

void json_merge_sort(json_t *list)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(list); i++)
        g_ptr_array_add(entries, json_incref(json_array_get(list, i)));
    g_ptr_array_sort(entries, most_important_first);
    for (guint i = 0; i < entries->len; i++) {
        sort_lists(entries->pdata[i]);
        json_array_set_new(list, i, entries->pdata[i]);
    }
}

static void sort_lists(json_t *object)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        if (!is_taken_whole(key, value))
            (json_is_array(value) ? json_merge_sort : sort_lists)(value);
    }
}

json_t *json_merge_finish(struct json_merge *merge)
{
    json_t *sum = merge->sum;
    g_hash_table_unref(merge->entries);
    g_free(merge);
    sort_lists(sum);
    return sum;
}
