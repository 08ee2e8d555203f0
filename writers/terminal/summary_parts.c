#include "summary_parts.h"

#include "output_files.h"
#include "support/text.h"

enum {
    MOST_CONSTRUCTS = 12,
    FEWEST_CONSTRUCTS = 2,
    MOST_FINDINGS = 3,
    WIDEST_FINDING_PLACE = 22,
    WIDEST_MESSAGE = 57,
    SCREEN_LINES = 24,
    LINES_AROUND_TABLE = 5,
};

void summary_add_headline(struct page *page, const char *ran, const struct efficiency *efficiency)
{
    page_add(page, STYLE_PLAIN, "ompscope: %s, ", ran);
    page_add(page,
             efficiency->parallel >= 0.8   ? STYLE_GOOD
             : efficiency->parallel >= 0.5 ? STYLE_WARNING
                                           : STYLE_BAD,
             "parallel efficiency %s", format_percent(efficiency->parallel).text);
    page_end_line(page);
    page_add(page, STYLE_PLAIN, "  serial code %s   imbalance %s   runtime and locks %s",
             format_percent(efficiency->serial_loss).text,
             format_percent(efficiency->imbalance_loss).text,
             format_percent(efficiency->scheduling_loss).text);
    page_end_line(page);
}

static void add_finding(struct grid *grid, const struct finding *finding, unsigned rank)
{
    g_autofree char *label = finding->place ? place_label(finding->place) : g_strdup("");
    g_autofree char *place = page_shorten(label, WIDEST_FINDING_PLACE);
    g_autofree char *first =
        finding->place ? g_strdup_printf("  %u %s", rank, place) : g_strdup("  ! whole run");
    g_autofree char *gain = g_strconcat(finding->is_upper_bound ? "up to " : "",
                                        format_duration(finding->gain_ns).text, NULL);
    g_auto(GStrv) cause = page_wrap(finding->cause, WIDEST_MESSAGE);
    g_auto(GStrv) advice = page_wrap(finding->advice, WIDEST_MESSAGE);
    grid_add_row(grid, first, cause[0], finding->place ? gain : "");
    for (char **line = cause + 1; *line; line++)
        grid_add_row(grid, "", *line, "");
    for (char **line = advice; *line; line++)
        grid_add_row(grid, "", *line, "");
}

void summary_add_findings(struct page *page, const GArray *findings, uint64_t wall_ns)
{
    struct grid *grid = grid_new("llr");
    unsigned listed = 0, ranked = 0;
    grid_add_row(grid, "What to fix first", "", "gain");
    // What concerns the whole run claims no gain, but comes first: it distorts the rest.
    for (int has_place = 0; has_place <= 1; has_place++)
        for (guint i = 0; i < findings->len; i++) {
            const struct finding *finding = &g_array_index(findings, struct finding, i);
            if ((finding->place != NULL) == has_place && finding_matters(finding, wall_ns) &&
                (!has_place || ++ranked <= MOST_FINDINGS)) {
                add_finding(grid, finding, ranked);
                listed++;
            }
        }
    page_end_line(page);
    if (listed) {
        page_add_grid(page, grid);
        return;
    }
    grid_free(grid);
    page_add(page, STYLE_GOOD, "Nothing found that would gain 2 %% or more.");
    page_end_line(page);
}

guint summary_room(const struct page *page, size_t notes)
{
    int room = SCREEN_LINES - LINES_AROUND_TABLE - page->lines - 2 * (int)notes;
    return (guint)CLAMP(room, FEWEST_CONSTRUCTS, MOST_CONSTRUCTS);
}

void summary_add_table(struct page *page, struct grid *grid, size_t left_out)
{
    page_end_line(page);
    page_add_grid(page, grid);
    if (left_out) {
        page_add(page, STYLE_FAINT, "  and %s more", format_count(left_out).text);
        page_end_line(page);
    }
}

char *summary_draw_bars(const double *work, unsigned count, double time)
{
    static const char *const heights[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double most = 0;
    for (unsigned bar = 0; bar < count; bar++)
        most = MAX(most, work[bar]);
    GString *drawn = g_string_new("");
    // What is all waiting has no work worth comparing.
    for (unsigned bar = 0; most > 0.01 * time && bar < count; bar++)
        g_string_append(drawn, heights[(int)(work[bar] / most * 7 + 0.5)]);
    return g_string_free(drawn, false);
}

void summary_add_results(struct page *page, const char *folder, unsigned written)
{
    g_autofree char *here = g_get_current_dir();
    if (g_str_has_prefix(folder, here) && folder[strlen(here)] == '/')
        folder += strlen(here) + 1;
    page_add(page, STYLE_PLAIN, "Results in %s", folder);
    page_add_outputs(page, written & ~(unsigned)OUTPUT_SUMMARY);
    page_end_line(page);
}
