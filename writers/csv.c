#include "csv.h"

#include "support/text.h"
#include "json/rows.h"

static const char *const columns[] = {"kind",       "file",    "line",      "function", "count",
                                      "time_ns",    "wait_ns", "min_ns",    "mean_ns",  "max_ns",
                                      "iterations", "chunks",  "team_size", "bytes",    "name"};

// A spreadsheet that splits at semicolons ignores the quotes, so a cell can start after one too.
static void add_text(GString *csv, const char *content)
{
    g_autofree char *safe = text_for_terminal(content);
    bool may_start_cell = true;
    g_string_append_c(csv, '"');
    for (const char *at = safe; *at; at++) {
        if (may_start_cell && strchr("=+-@", *at))
            g_string_append_c(csv, '\'');
        if (*at == '"')
            g_string_append_c(csv, '"');
        g_string_append_c(csv, *at);
        may_start_cell = *at == ';' || (may_start_cell && strchr(" \"", *at));
    }
    g_string_append_c(csv, '"');
}

// What a row lacks stays empty.
static void add_value(GString *csv, const json_t *value)
{
    if (json_is_string(value))
        add_text(csv, json_string_value(value));
    else if (json_is_integer(value))
        g_string_append_printf(csv, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
}

// `cells` is a construct, or NULL for the heading.
static void add_line(GString *csv, const json_t *cells, json_t *counter_names)
{
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        g_string_append(csv, i ? "," : "");
        if (cells)
            add_value(csv, json_object_get(cells, columns[i]));
        else
            g_string_append(csv, columns[i]);
    }
    for (void *at = json_object_iter(counter_names); at;
         at = json_object_iter_next(counter_names, at)) {
        const char *name = json_object_iter_key(at);
        g_string_append_c(csv, ',');
        if (cells)
            add_value(csv, json_object_get(json_object_get(cells, "counters"), name));
        else
            add_text(csv, name);
    }
    g_string_append(csv, "\r\n");
}

char *csv_text(const json_t *profile)
{
    const json_t *constructs = json_object_get(profile, "constructs");
    g_autoptr(json_t) counter_names = json_object();
    for (size_t i = 0; i < json_array_size(constructs); i++)
        json_object_update(counter_names,
                           json_object_get(json_array_get(constructs, i), "counters"));
    GString *csv = g_string_new("");
    add_line(csv, NULL, counter_names);
    for (size_t i = 0; i < json_array_size(constructs); i++)
        add_line(csv, json_array_get(constructs, i), counter_names);
    return g_string_free(csv, false);
}
