#include "rows.h"

#include "analysis/profile.h"
#include "support/order.h"
#include "terminal/page.h"

enum {
    WIDEST_PLACE = 40,
};

int exit_status_of(const json_t *process)
{
    const char *ending = string_at(process, "ending");
    return g_str_has_prefix(ending, ENDING_WITH_STATUS)
               ? (uint8_t)g_ascii_strtoull(ending + strlen(ENDING_WITH_STATUS), NULL, 10)
               : -1;
}

static uint64_t most_of_a_thread(const json_t *construct, const char *key)
{
    const json_t *times = json_object_get(json_object_get(construct, "per_thread"), key);
    uint64_t longest = json_array_size(times) ? 0 : number_at(construct, key);
    for (size_t i = 0; i < json_array_size(times); i++)
        longest = MAX(longest, number_of(json_array_get(times, i)));
    return longest;
}

static uint64_t processes_in(const json_t *construct)
{
    const json_t *per_process = json_object_get(construct, "per_process");
    return MAX(1, json_array_size(json_object_get(per_process, "process")));
}

static uint64_t longest_of(const json_t *construct, const char *key, const char *column_of_a_job)
{
    const json_t *each =
        json_object_get(json_object_get(construct, "per_process"), column_of_a_job);
    uint64_t sum = 0;
    for (size_t i = 0; i < json_array_size(each); i++)
        sum += number_of(json_array_get(each, i));
    // Without that column, a job has only the sums of its threads of the same number.
    return (each ? sum : most_of_a_thread(construct, key)) / processes_in(construct);
}

uint64_t construct_longest_ns(const json_t *construct)
{
    return longest_of(construct, "time_ns", "longest_ns");
}

GArray *profile_rows(const json_t *profile)
{
    GArray *rows = g_array_new(false, false, sizeof(struct profile_row));
    const json_t *construct;
    size_t index;
    json_array_foreach(json_object_get(profile, "constructs"), index, construct) {
        struct profile_row row = {.whole = construct,
                                  .kind = string_at(construct, "kind"),
                                  .file = string_at(construct, "file"),
                                  .function = string_at(construct, "function"),
                                  .line = number_at(construct, "line"),
                                  .count = number_at(construct, "count"),
                                  .time_ns = number_at(construct, "time_ns"),
                                  .wait_ns = number_at(construct, "wait_ns"),
                                  .processes = processes_in(construct),
                                  .longest_ns = construct_longest_ns(construct),
                                  .longest_wait_ns =
                                      longest_of(construct, "wait_ns", "longest_wait_ns")};
        g_array_append_val(rows, row);
    }
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < rows->len; i++) {
        struct profile_row *row = &g_array_index(rows, struct profile_row, i);
        mark_namesakes(names, string_at(row->whole, "name"), &row->has_namesake);
    }
    return rows;
}

char *profile_row_label(const struct profile_row *row)
{
    struct place place = {
        .file = (char *)row->file, .line = (unsigned)row->line, .function = (char *)row->function};
    g_autofree char *label = place_title(&place, string_at(row->whole, "name"), row->has_namesake);
    return page_shorten(label, WIDEST_PLACE);
}

const char *profile_row_offset(const struct profile_row *row)
{
    const char *offset = row->line ? NULL : g_strrstr(row->function, "+0x");
    return offset ? offset : strchr(row->function, '\0');
}

static uint64_t position(const struct profile_row *row)
{
    return row->line ? row->line : g_ascii_strtoull(profile_row_offset(row), NULL, 16);
}

int profile_rows_by_place(const void *a, const void *b)
{
    const struct profile_row *one = a, *other = b;
    int by_file = strcmp(one->file, other->file);
    return by_file ? by_file : ASCENDING(position(one), position(other));
}
