// `ompscope report`: the summary, or a table of chosen constructs.
#include "command/commands.h"
#include "command/options.h"
#include "command/results/report.h"
#include "command/results/saved_profile.h"
#include "support/order.h"
#include "support/text.h"
#include "terminal/page.h"

enum order {
    BY_TIME,
    BY_WAIT,
    BY_COUNT,
    BY_MEAN,
    BY_MAX,
    BY_BYTES,
    BY_PLACE,
};

static const char *const order_names[] = {"time", "wait",  "count", "mean",
                                          "max",  "bytes", "place", NULL};

// As typed; NULL where it was not.
struct request {
    char *kinds, *file, *function, *order, *top;
};

struct selection {
    const struct request *request;
    GStrv kinds;
    enum order order;
    guint64 top;
};

static bool are_kinds(GStrv names)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        const char *name = kinds[kind].construct;
        if (name && !g_ptr_array_find_with_equal_func(known, name, g_str_equal, NULL))
            g_ptr_array_add(known, (char *)name);
    }
    g_ptr_array_add(known, NULL);
    for (; *names; names++)
        if (options_choose("--kind", *names, (const char *const *)known->pdata) < 0)
            return false;
    return true;
}

static bool understand(struct selection *selection)
{
    const struct request *request = selection->request;
    int order = request->order ? options_choose("--sort", request->order, order_names) : BY_TIME;
    selection->order = (enum order)MAX(0, order);
    if (request->top && !g_ascii_string_to_unsigned(g_strstrip(request->top), 10, 1, G_MAXUINT,
                                                    &selection->top, NULL)) {
        print_error("--top: '%s' is not a number of rows, such as 20", request->top);
        return false;
    }
    return order >= 0 && are_kinds(selection->kinds);
}

static bool is_selected(const struct selection *selection, const struct profile_row *row)
{
    const struct request *request = selection->request;
    return (!*selection->kinds || g_strv_contains((const char **)selection->kinds, row->kind)) &&
           (!request->file || strstr(row->file, request->file)) &&
           (!request->function || strstr(row->function, request->function));
}

static uint64_t weight(const struct profile_row *row, enum order order)
{
    static const char *const fields[] = {[BY_WAIT] = "wait_ns",
                                         [BY_COUNT] = "count",
                                         [BY_MEAN] = "mean_ns",
                                         [BY_MAX] = "max_ns",
                                         [BY_BYTES] = "bytes"};
    return order == BY_TIME ? row->longest_ns : number_at(row->whole, fields[order]);
}

static int compare_rows(const void *a, const void *b, void *data)
{
    const struct profile_row *one = a, *other = b;
    enum order order = *(const enum order *)data;
    if (order == BY_PLACE)
        return profile_rows_by_place(a, b);
    return DESCENDING(weight(one, order), weight(other, order));
}

static struct figure duration_at(const struct profile_row *row, const char *field)
{
    const json_t *value = json_object_get(row->whole, field);
    return json_is_integer(value) ? format_duration(number_of(value)) : (struct figure){"-"};
}

static void add_row(struct grid *grid, const struct profile_row *row)
{
    enum {
        WIDEST_FUNCTION = 60,
    };
    g_autofree char *place = profile_row_label(row);
    g_autofree char *function = page_shorten(row->function, WIDEST_FUNCTION);
    uint64_t bytes = number_at(row->whole, "bytes");
    grid_add_row(grid, row->kind, place, format_count(row->count).text,
                 format_duration(row->longest_ns).text, format_duration(row->time_ns).text,
                 format_duration(row->wait_ns).text, duration_at(row, "mean_ns").text,
                 duration_at(row, "max_ns").text, bytes ? format_count(bytes).text : "-", function);
}

static bool print_table(const json_t *profile, struct selection *selection)
{
    g_autoptr(GArray) rows = profile_rows(profile);
    g_array_sort_with_data(rows, compare_rows, &selection->order);
    struct grid *grid = grid_new("llrrrrrrrl");
    grid_add_row(grid, "Construct", "Where", "Count", "Time", "All threads", "Waiting", "Mean",
                 "Max", "Bytes", "Function");
    guint selected = 0;
    for (guint i = 0; i < rows->len; i++) {
        const struct profile_row *row = &g_array_index(rows, struct profile_row, i);
        if (is_selected(selection, row) && ++selected <= selection->top)
            add_row(grid, row);
    }
    struct page page = page_new(wants_colour(stdout));
    page_add_grid(&page, grid);
    page_add(&page, STYLE_FAINT, "%s of %s constructs, in a run of %s that %s.",
             format_count(MIN(selected, selection->top)).text, format_count(rows->len).text,
             format_duration(number_at(profile, "wall_ns")).text, string_at(profile, "ending"));
    page_end_line(&page);
    return page_print(&page);
}

static int report(const char *results, const struct request *request)
{
    if (!request->kinds && !request->file && !request->function && !request->order && !request->top)
        return report_folder(results, stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
    g_auto(GStrv) wanted_kinds = options_split(request->kinds ? request->kinds : "");
    struct selection selection = {.request = request, .kinds = wanted_kinds, .top = G_MAXUINT};
    if (!understand(&selection))
        return EXIT_USAGE;
    g_autoptr(json_t) profile = saved_profile_find(results);
    return profile && print_table(profile, &selection) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_report(int argc, char **argv)
{
    struct request request = {0};
    const GOptionEntry entries[] = {
        {"kind", 0, 0, G_OPTION_ARG_FILENAME, &request.kinds, "Only these kinds, such as loop,task",
         "LIST"},
        {"file", 0, 0, G_OPTION_ARG_FILENAME, &request.file, "Only files whose path contains TEXT",
         "TEXT"},
        {"function", 0, 0, G_OPTION_ARG_FILENAME, &request.function,
         "Only functions whose name contains TEXT", "TEXT"},
        {"sort", 0, 0, G_OPTION_ARG_FILENAME, &request.order,
         "time (default), wait, count, mean, max, bytes or place", "KEY"},
        {"top", 0, 0, G_OPTION_ARG_FILENAME, &request.top, "Only the first N", "N"},
        {0}};
    const struct usage usage = {
        .operands = "DIR",
        .summary = "Builds the results in DIR from its recording, and prints the summary.\n"
                   "Works after a crash or a kill, and on a program that is still running.\n"
                   "With any option, prints a table of constructs instead.",
        .example = "ompscope report ompscope-solver-20270101-120000 --kind loop --sort wait",
        .entries = entries,
        .fewest = 1,
        .most = 1,
        .needs = "one results folder"};
    char **operands = options_parse(&usage, argc, argv);
    int status = operands ? report(operands[0], &request) : EXIT_USAGE;
    for (const GOptionEntry *entry = entries; entry->long_name; entry++)
        g_free(*(char **)entry->arg_data);
    return status;
}
