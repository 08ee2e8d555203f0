#include "scaling.h"

#include "support/order.h"
#include "support/text.h"
#include "json/compared.h"

#include <inttypes.h>

#define SMALLEST_SHARE 0.01 // of the last run's wall time
#define FAIR_RETURN 0.5     // of the speedup that added threads could give

enum {
    MOST_ROWS = 20,
};

// One construct through the series.
struct course {
    struct profile_row row;
    double lost_ns; // in the last run, against perfect scaling from the first
    uint64_t ns[];  // for each step
};

struct series {
    const struct scaling_step *steps;
    size_t count;
};

static double speedup(uint64_t before, uint64_t after)
{
    return (double)before / (double)MAX(1, after);
}

// By one process. Those of a script need not run at the same time.
static uint64_t threads_used(const json_t *profile)
{
    const json_t *processes = json_object_get(profile, "process_list");
    uint64_t at_once = number_at(profile, "most_threads_at_once"), most = 0;
    for (size_t i = 0; i < json_array_size(processes); i++)
        most = MAX(most, number_at(json_array_get(processes, i), "threads"));
    return most ? MIN(most, at_once) : at_once;
}

static void write_runs(struct page *page, const struct series *series)
{
    struct grid *grid = grid_new("rrrrrrrl");
    grid_add_row(grid, "Threads", "Time", "Speedup", "Efficiency", "Serial code", "Imbalance",
                 "Runtime and locks", "");
    for (size_t i = 0; i < series->count; i++) {
        const json_t *profile = series->steps[i].profile;
        uint64_t wall = number_at(profile, "wall_ns");
        uint64_t used = threads_used(profile);
        double serial = efficiency_at(profile, "serial");
        double balanced = serial * efficiency_at(profile, "load_balance");
        double parallel = efficiency_at(profile, "parallel");
        g_autofree char *gain =
            g_strdup_printf("%.2fx", speedup(number_at(series->steps[0].profile, "wall_ns"), wall));
        g_autofree char *remark =
            g_strdup_printf("the program used %" PRIu64 " thread%s", used, plural(used));
        grid_add_row(grid, format_count(series->steps[i].threads).text, format_duration(wall).text,
                     gain, format_percent(parallel).text, format_percent(1 - serial).text,
                     format_percent(serial - balanced).text,
                     format_percent(balanced - parallel).text,
                     used == series->steps[i].threads ? "" : remark);
    }
    page_add_grid(page, grid);
}

static GPtrArray *gather_courses(const struct series *series)
{
    GPtrArray *courses = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t step = 0; step < series->count; step++) {
        g_autoptr(GArray) rows = profile_rows(series->steps[step].profile);
        for (guint i = 0; i < rows->len; i++) {
            const struct profile_row *row = &g_array_index(rows, struct profile_row, i);
            g_autofree char *key = g_strdup_printf("%s\n%s\n%s\n%" PRIu64 "\n%s", row->kind,
                                                   string_at(row->whole, "name"), row->file,
                                                   row->line, row->line ? "" : row->function);
            struct course *course = g_hash_table_lookup(by_key, key);
            if (!course) {
                course = g_malloc0(sizeof *course + series->count * sizeof *course->ns);
                course->row = *row;
                g_ptr_array_add(courses, course);
                g_hash_table_insert(by_key, g_steal_pointer(&key), course);
            }
            course->ns[step] += compared_ns(row);
        }
    }
    return courses;
}

static int most_lost_first(const void *a, const void *b)
{
    const struct course *one = *(void *const *)a, *other = *(void *const *)b;
    return DESCENDING(one->lost_ns, other->lost_ns);
}

static char *judge(const struct series *series, const struct course *course)
{
    size_t last = 0;
    for (; last + 1 < series->count; last++) {
        double possible = (double)series->steps[last + 1].threads / series->steps[last].threads;
        if (speedup(course->ns[last], course->ns[last + 1]) - 1 < FAIR_RETURN * (possible - 1))
            break;
    }
    if (last + 1 == series->count)
        return g_strdup(last ? "scales" : "");
    // Barriers and locks cost next to nothing on one thread.
    if (speedup(course->ns[0], course->ns[series->count - 1]) < FAIR_RETURN)
        return g_strdup("grows with threads");
    return last ? g_strdup_printf("stops scaling at %u threads", series->steps[last].threads)
                : g_strdup("does not scale");
}

static void add_course(struct grid *grid, const struct series *series, const struct course *course)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(cells, g_strdup(course->row.kind));
    g_ptr_array_add(cells, profile_row_label(&course->row));
    for (size_t step = 0; step < series->count; step++)
        g_ptr_array_add(cells, g_strdup(format_duration(course->ns[step]).text));
    g_ptr_array_add(
        cells, g_strdup_printf("%.2fx", speedup(course->ns[0], course->ns[series->count - 1])));
    g_ptr_array_add(cells, g_strdup(format_duration((uint64_t)MAX(0, course->lost_ns)).text));
    g_ptr_array_add(cells, judge(series, course));
    for (guint i = 0; i < cells->len; i++)
        grid_add_cell(grid, cells->pdata[i]);
}

static void add_heading(struct grid *grid, const struct series *series)
{
    grid_add_cell(grid, "Construct");
    grid_add_cell(grid, "Where");
    for (size_t step = 0; step < series->count; step++) {
        g_autofree char *threads = g_strdup_printf("On %u", series->steps[step].threads);
        grid_add_cell(grid, threads);
    }
    grid_add_cell(grid, "Speedup");
    grid_add_cell(grid, "Lost");
    grid_add_cell(grid, "");
}

static void write_constructs(struct page *page, const struct series *series)
{
    const struct scaling_step *last = &series->steps[series->count - 1];
    g_autoptr(GPtrArray) courses = gather_courses(series);
    for (guint i = 0; i < courses->len; i++) {
        struct course *course = courses->pdata[i];
        course->lost_ns = (double)course->ns[series->count - 1] -
                          (double)course->ns[0] * series->steps[0].threads / last->threads;
    }
    g_ptr_array_sort(courses, most_lost_first);

    g_autofree char *figures = g_strnfill(series->count + 2, 'r');
    g_autofree char *alignments = g_strconcat("ll", figures, "l", NULL);
    struct grid *grid = grid_new(alignments);
    add_heading(grid, series);
    double smallest = SMALLEST_SHARE * (double)number_at(last->profile, "wall_ns");
    for (guint i = 0, shown = 0; i < courses->len && shown < MOST_ROWS; i++) {
        const struct course *course = courses->pdata[i];
        if ((double)course->ns[series->count - 1] >= smallest) {
            add_course(grid, series, course);
            shown++;
        }
    }
    page_add_grid(page, grid);
}

void page_add_scaling(struct page *page, const struct scaling_step *steps, size_t count)
{
    struct series series = {steps, count};
    write_runs(page, &series);
    page_end_line(page);
    write_constructs(page, &series);
}
