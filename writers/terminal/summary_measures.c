#include "summary_measures.h"

#include "support/text.h"

#include <math.h>

enum {
    MOST_ROWS = 3,
    MOST_COLUMNS = 4,
    WIDEST_CONSTRUCT = 28,
    WIDEST_HEADING = 16,
    WIDEST_CALLERS = 44,
    WIDEST_NAME = 22,
};

static void add_short(struct grid *grid, const char *indent, const char *text, int width)
{
    g_autofree char *shortened = page_shorten(text, width);
    g_autofree char *cell = g_strconcat(indent, shortened, NULL);
    grid_add_cell(grid, cell);
}

static void add_construct(struct grid *grid, const char *indent, const struct construct *construct)
{
    g_autofree char *label = construct ? construct_label(construct) : g_strdup("serial code");
    add_short(grid, indent, label, WIDEST_CONSTRUCT);
}

static struct figure format_large(double value)
{
    static const char *const prefixes[] = {"", " k", " M", " G", " T", " P", " E"};
    struct figure figure;
    size_t prefix = 0;
    if (value < 1e6)
        return format_count((uint64_t)value);
    for (; value >= 999.5 && prefix + 1 < G_N_ELEMENTS(prefixes); prefix++)
        value /= 1000;
    g_snprintf(figure.text, sizeof figure.text, "%.3g%s", value, prefixes[prefix]);
    return figure;
}

static struct figure format_derived(const struct derived *derived)
{
    struct figure figure = {"-"};
    if (isnan(derived->value))
        return figure;
    if (derived->unit == UNIT_PER_SECOND)
        return format_large(derived->value);
    if (derived->unit == UNIT_SHARE)
        g_snprintf(figure.text, sizeof figure.text, "%.1f %%", 100 * derived->value);
    else
        g_snprintf(figure.text, sizeof figure.text, "%.2f", derived->value);
    return figure;
}

// The derived figures, then as many of the counters as fit.
static void add_figures(struct grid *grid, const struct counts *counts, const struct totals *totals,
                        uint64_t ns)
{
    struct derived derived[MOST_DERIVED];
    unsigned count = counts_derive(counts, totals ? totals : &counts->whole, ns, derived);
    for (unsigned column = 0; column < MOST_COLUMNS; column++) {
        unsigned i = column - count;
        const char *name = i < counts->count ? counts->names[i] : "";
        name += g_str_has_prefix(name, "perf::") ? strlen("perf::") : 0;
        double work = totals && *name ? (double)(totals->all[i] - totals->wait[i]) : 0;
        if (column < count)
            grid_add_cell(grid,
                          totals ? format_derived(&derived[column]).text : derived[column].heading);
        else if (!totals || !*name)
            add_short(grid, "", name, WIDEST_HEADING);
        else if (g_str_has_suffix(name, "CLOCK"))
            grid_add_cell(grid, format_duration((uint64_t)work).text);
        else
            grid_add_cell(grid, format_large(work).text);
    }
}

static void write_counts(struct page *page, const struct profile *profile)
{
    const struct counts *counts = &profile->counts;
    const GPtrArray *rows = profile->constructs.rows;
    struct grid *grid = grid_new("lrrrr");
    grid_add_cell(grid, "Counters, without waiting");
    add_figures(grid, counts, NULL, 0);
    grid_add_cell(grid, "  whole run");
    add_figures(grid, counts, &counts->whole, profile->wall_ns);
    for (guint i = 0, shown = 0; i < rows->len && shown < MOST_ROWS; i++) {
        const struct construct *construct = rows->pdata[i];
        const struct totals *totals = counts_of(counts, construct);
        // A barrier has next to nothing left.
        if (!totals || construct->wait_ns > construct->time_ns / 20 * 19)
            continue;
        add_construct(grid, "  ", construct);
        add_figures(grid, counts, totals, construct_longest_share(construct));
        shown++;
    }
    page_end_line(page);
    page_add_grid(page, grid);
}

static void write_paths(struct page *page, const GPtrArray *paths)
{
    struct grid *grid = grid_new("llrr");
    grid_add_row(grid, "Call paths", "Called from", "Count", "Thread time");
    for (guint i = 0; i < MIN(paths->len, MOST_ROWS + 1); i++) {
        const struct call_path *path = paths->pdata[i];
        g_autofree char *callers = call_path_callers(path);
        add_construct(grid, "  ", path->construct);
        add_short(grid, "", *callers ? callers : path->construct->place->function, WIDEST_CALLERS);
        grid_add_cell(grid, format_count(path->count).text);
        grid_add_cell(grid, format_duration(path->time_ns).text);
    }
    page_end_line(page);
    page_add_grid(page, grid);
}

static void write_spots(struct page *page, const GArray *spots)
{
    struct grid *grid = grid_new("lllrr");
    grid_add_row(grid, "Hot lines", "Function", "In", "CPU time", "Others idle");
    for (guint i = 0, shown = 0; i < spots->len && shown <= MOST_ROWS; i++) {
        const struct hot_spot *spot = &g_array_index(spots, struct hot_spot, i);
        if (spot->state != STATE_WORK && spot->state != STATE_RUNTIME)
            continue;
        g_autofree char *where = spot->place->line || !*spot->place->module
                                     ? place_label(spot->place)
                                     : g_path_get_basename(spot->place->module);
        add_short(grid, "  ", where, WIDEST_NAME - 2);
        add_short(grid, "", spot->place->function, WIDEST_NAME);
        add_construct(grid, "", spot->construct);
        grid_add_cell(grid, format_duration(spot->ns).text);
        grid_add_cell(grid, format_duration(spot->charged_ns).text);
        shown++;
    }
    page_end_line(page);
    page_add_grid(page, grid);
}

void measures_summary_add(struct page *page, const struct profile *profile)
{
    if (profile->counts.count)
        write_counts(page, profile);
    if (profile->call_tree.paths->len)
        write_paths(page, profile->call_tree.paths);
    if (profile->hot_spots->len)
        write_spots(page, profile->hot_spots);
}
