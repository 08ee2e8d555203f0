// `ompscope diff`: two runs, construct by construct.
#include "command/commands.h"
#include "command/matching.h"
#include "command/options.h"
#include "command/results/saved_profile.h"
#include "support/order.h"
#include "support/text.h"
#include "terminal/page.h"
#include "json/compared.h"

#include <math.h>

#define NOISE_SHARE 0.01 // of the first run's wall time

enum {
    EXIT_SLOWER = 1, // as diff(1) has them
    EXIT_TROUBLE = 2,
    MOST_ROWS = 20,
    STATUSES = UINT8_MAX + 1,
};

struct comparison {
    const char *names[2];
    const json_t *profiles[2];
    double threshold; // a share; infinite without one
    bool shows_all;
    struct page page;
    unsigned slower;
};

static uint64_t time_of(const struct profile_row *row)
{
    return row ? compared_ns(row) : 0;
}

static double growth_of(const struct match *match)
{
    return (double)time_of(match->after) - (double)time_of(match->before);
}

static int largest_change_first(const void *a, const void *b)
{
    double one = fabs(growth_of(a)), other = fabs(growth_of(b));
    return DESCENDING(one, other);
}

static char *describe_change(uint64_t before, uint64_t after)
{
    return g_strconcat(after < before ? "-" : "+",
                       format_duration(MAX(before, after) - MIN(before, after)).text, NULL);
}

static char *describe_ratio(uint64_t before, uint64_t after)
{
    return before ? g_strdup_printf("%+.0f %%", 100 * ((double)after / (double)before - 1))
                  : g_strdup("");
}

static void write_run(struct comparison *comparison, int side)
{
    const json_t *profile = comparison->profiles[side];
    uint64_t threads = number_at(profile, "most_threads_at_once");
    page_add(&comparison->page, STYLE_PLAIN, "%c: %s ran %s on %s thread%s, parallel efficiency %s",
             'A' + side, comparison->names[side],
             format_duration(number_at(profile, "wall_ns")).text, format_count(threads).text,
             plural(threads), format_percent(efficiency_at(profile, "parallel")).text);
    if (!json_is_true(json_object_get(profile, "complete")) || exit_status_of(profile) > 0)
        page_add(&comparison->page, STYLE_BAD, ", and %s", string_at(profile, "ending"));
    page_end_line(&comparison->page);
}

static void add_times(struct grid *grid, const char *what, const char *where, uint64_t before,
                      uint64_t after, const char *remark)
{
    g_autofree char *change = describe_change(before, after);
    g_autofree char *ratio = describe_ratio(before, after);
    grid_add_row(grid, what, where, format_duration(before).text, format_duration(after).text,
                 change, ratio, remark);
}

static void add_match(struct grid *grid, const struct match *match, bool is_beyond_threshold)
{
    const struct profile_row *before = match->before, *after = match->after;
    const struct profile_row *row = after ? after : before;
    g_assert(row);
    g_autofree char *place = profile_row_label(row);
    g_autofree char *former_place = profile_row_label(before ? before : row);
    g_autoptr(GString) remark = g_string_new(is_beyond_threshold ? "SLOWER " : "");
    if (!before || !after)
        g_string_append(remark, before ? "gone" : "new");
    if (strcmp(place, former_place) != 0)
        g_string_append_printf(remark, "was %s ", former_place);
    if (before && after && before->count != after->count)
        g_string_append_printf(remark, "count %s to %s", format_count(before->count).text,
                               format_count(after->count).text);
    add_times(grid, row->kind, place, time_of(before), time_of(after), remark->str);
}

static void write_table(struct comparison *comparison)
{
    g_autoptr(GArray) before = profile_rows(comparison->profiles[0]);
    g_autoptr(GArray) after = profile_rows(comparison->profiles[1]);
    g_autoptr(GArray) matches = matches_find(before, after);
    g_array_sort(matches, largest_change_first);

    struct grid *grid = grid_new("llrrrrl");
    grid_add_row(grid, "Construct", "Where", "A", "B", "Change", "", "");
    uint64_t wall_before = number_at(comparison->profiles[0], "wall_ns");
    uint64_t wall_after = number_at(comparison->profiles[1], "wall_ns");
    // The whole run is above the noise whatever the threshold.
    comparison->slower = (double)wall_after > (1 + comparison->threshold) * (double)wall_before;
    add_times(grid, "whole run", "", wall_before, wall_after, comparison->slower ? "SLOWER" : "");
    struct tolerance tolerance = {comparison->threshold, NOISE_SHARE * (double)wall_before};
    guint hidden = 0;
    for (guint i = 0; i < matches->len; i++) {
        const struct match *match = &g_array_index(matches, struct match, i);
        bool slower = match->before && match->after &&
                      compared_is_slower(match->before, match->after, tolerance);
        comparison->slower += slower;
        if (i < MOST_ROWS || slower || comparison->shows_all)
            add_match(grid, match, slower);
        else
            hidden++;
    }
    page_end_line(&comparison->page);
    page_add_grid(&comparison->page, grid);
    if (hidden) {
        page_add(&comparison->page, STYLE_FAINT, "and %s more, which --all shows",
                 format_count(hidden).text);
        page_end_line(&comparison->page);
    }
}

// A run that crashed, lost events or stayed paused is short, and must not pass as a fast one.
static const char *why_unfit(const json_t *profile)
{
    if (!json_is_true(json_object_get(profile, "complete")))
        return "a run did not end normally";
    if (number_at(profile, "lost_events"))
        return "a run has lost events";
    bool is_empty = json_array_size(json_object_get(profile, "constructs")) == 0;
    return is_empty && number_at(profile, "paused_ns") ? "a run was paused throughout" : NULL;
}

static void mark_statuses(const json_t *profile, bool seen[STATUSES])
{
    const json_t *processes = json_object_get(profile, "process_list");
    for (size_t i = 0; i < MAX(1, json_array_size(processes)); i++) {
        int status = exit_status_of(processes ? json_array_get(processes, i) : profile);
        if (status >= 0)
            seen[status] = true;
    }
}

// A run that gave up is short too. Some programs succeed with another status than 0.
static bool exited_alike(const json_t *const profiles[2])
{
    bool seen[2][STATUSES] = {0};
    mark_statuses(profiles[0], seen[0]);
    mark_statuses(profiles[1], seen[1]);
    return memcmp(seen[0], seen[1], sizeof *seen) == 0;
}

static int write_verdict(struct comparison *comparison)
{
    struct page *page = &comparison->page;
    const char *unfit = why_unfit(comparison->profiles[0]);
    unfit = unfit ? unfit : why_unfit(comparison->profiles[1]);
    if (!unfit && !exited_alike(comparison->profiles))
        unfit = "the runs exited with different statuses";
    page_end_line(page);
    if (unfit)
        page_add(page, STYLE_BAD, "No verdict: %s.", unfit);
    else if (comparison->slower)
        page_add(page, STYLE_BAD, "B is more than %g %% slower in %u row%s.",
                 100 * comparison->threshold, comparison->slower, plural(comparison->slower));
    else
        page_add(page, STYLE_GOOD, "Nothing is more than %g %% slower.",
                 100 * comparison->threshold);
    page_end_line(page);
    return unfit ? EXIT_TROUBLE : comparison->slower ? EXIT_SLOWER : EXIT_SUCCESS;
}

static bool parse_threshold(const char *text, double *share)
{
    char *end;
    double percent = g_ascii_strtod(text, &end);
    *share = percent / 100;
    if (end > text && !end[strspn(end, "% \t\r\n")] && percent >= 0 && isfinite(percent))
        return true;
    print_error("--threshold: '%s' is not a percentage, such as 10 or 2.5%%", text);
    return false;
}

int command_diff(int argc, char **argv)
{
    g_autofree char *threshold = NULL;
    gboolean shows_all = false;
    const GOptionEntry entries[] = {
        {"threshold", 0, 0, G_OPTION_ARG_FILENAME, &threshold,
         "Exit with 1 if the run or a construct is so much slower in B", "PERCENT"},
        {"all", 0, 0, G_OPTION_ARG_NONE, &shows_all,
         "Show every construct, not just the 20 that changed most", NULL},
        {0}};
    const struct usage usage = {
        .operands = "A B",
        .summary = "Compares two runs by construct, also where lines have shifted.\n"
                   "Each is a results folder, or a copy of its profile.json.",
        .example = "ompscope diff --threshold 10 baseline.json ompscope-solver-20270101-120000",
        .entries = entries,
        .fewest = 2,
        .most = 2,
        .needs = "two results folders or profiles"};
    char **operands = options_parse(&usage, argc, argv);
    double share = INFINITY;
    if (!operands || (threshold && !parse_threshold(threshold, &share)))
        return EXIT_USAGE;
    g_autoptr(json_t) before = saved_profile_find(operands[0]);
    g_autoptr(json_t) after = before ? saved_profile_find(operands[1]) : NULL;
    if (!after)
        return EXIT_TROUBLE;
    struct comparison comparison = {.names = {operands[0], operands[1]},
                                    .profiles = {before, after},
                                    .threshold = share,
                                    .shows_all = shows_all,
                                    .page = page_new(wants_colour(stdout))};
    write_run(&comparison, 0);
    write_run(&comparison, 1);
    write_table(&comparison);
    int status = threshold ? write_verdict(&comparison) : EXIT_SUCCESS;
    return page_print(&comparison.page) ? status : EXIT_TROUBLE;
}
