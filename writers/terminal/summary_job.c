#include "summary_job.h"

#include "analysis/findings/oversubscription.h"
#include "summary_parts.h"
#include "support/text.h"
#include "json/rows.h"

enum {
    MOST_ENDINGS = 3,
    MOST_NOTES = 6,
};

// "4 ranks", unless some have several processes.
static char *count_members(const json_t *profile)
{
    const json_t *processes = json_object_get(profile, "process_list");
    size_t count = json_array_size(processes);
    bool are_ranks = true;
    for (size_t i = 0; i < count; i++) {
        const json_t *rank = json_object_get(json_array_get(processes, i), "rank");
        const json_t *next = json_object_get(json_array_get(processes, i + 1), "rank");
        are_ranks &= json_is_integer(rank) && !json_equal(rank, next);
    }
    return g_strdup_printf("%s %s%s", format_count(count).text, are_ranks ? "rank" : "process",
                           count == 1  ? ""
                           : are_ranks ? "s"
                                       : "es");
}

static void write_headline(struct page *page, const json_t *profile)
{
    g_autofree char *program = page_shorten(string_at(profile, "program"), 20);
    g_autofree char *members = count_members(profile);
    uint64_t threads = number_at(profile, "most_threads_at_once");
    g_autofree char *ran = g_strdup_printf("%s ran %s on %s, %s thread%s", program,
                                           format_duration(number_at(profile, "wall_ns")).text,
                                           members, format_count(threads).text, plural(threads));
    struct efficiency efficiency = {.serial = efficiency_at(profile, "serial"),
                                    .load_balance = efficiency_at(profile, "load_balance"),
                                    .scheduling = efficiency_at(profile, "scheduling")};
    efficiency_complete(&efficiency);
    summary_add_headline(page, ran, &efficiency);
}

static void write_spread(struct page *page, const json_t *processes)
{
    const json_t *worst = json_array_get(processes, 0), *best = worst;
    for (size_t i = 1; i < json_array_size(processes); i++) {
        const json_t *process = json_array_get(processes, i);
        if (efficiency_at(process, "parallel") < efficiency_at(worst, "parallel"))
            worst = process;
        if (efficiency_at(process, "parallel") >= efficiency_at(best, "parallel"))
            best = process;
    }
    if (worst == best)
        return;
    page_add(page, STYLE_PLAIN, "  efficiency from %s (%s) to %s (%s)",
             format_percent(efficiency_at(worst, "parallel")).text, string_at(worst, "name"),
             format_percent(efficiency_at(best, "parallel")).text, string_at(best, "name"));
    page_end_line(page);
}

// When one rank fails, the launcher ends the others, so each kind of ending is told once.
static void write_endings(struct page *page, const json_t *processes)
{
    g_autoptr(json_t) by_ending = json_object();
    for (size_t i = 0; i < json_array_size(processes); i++) {
        json_t *process = json_array_get(processes, i);
        const char *ending = string_at(process, "ending");
        if (json_is_true(json_object_get(process, "complete")))
            continue;
        if (!json_object_get(by_ending, ending))
            json_object_set_new(by_ending, ending, json_array());
        json_array_append(json_object_get(by_ending, ending), process);
    }
    const char *ending;
    json_t *alike;
    int told = 0;
    json_object_foreach(by_ending, ending, alike) {
        if (told == 0)
            page_end_line(page);
        if (++told > MOST_ENDINGS)
            break;
        const json_t *first = json_array_get(alike, 0);
        size_t more = json_array_size(alike) - 1;
        g_autofree char *others =
            more ? g_strdup_printf(", like %s more", format_count(more).text) : g_strdup("");
        g_autofree char *line =
            g_strdup_printf("%s %s%s: see %s/summary.txt", string_at(first, "name"), ending, others,
                            string_at(first, "folder"));
        page_add_paragraph(page, STYLE_BAD, line);
    }
}

static void write_findings(struct page *page, const json_t *profile)
{
    const json_t *listed = json_object_get(profile, "findings");
    g_autoptr(GArray) findings = findings_new();
    struct place *places = g_new(struct place, json_array_size(listed));
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const json_t *entry = json_array_get(listed, i);
        places[i] = (struct place){.file = (char *)string_at(entry, "file"),
                                   .line = (unsigned)number_at(entry, "line"),
                                   .function = (char *)string_at(entry, "function")};
        const char *message = string_at(entry, "message"), *advice = g_strrstr(message, "; ");
        struct finding finding = {
            .place = g_str_equal(string_at(entry, "kind"), OVERSUBSCRIPTION) ? NULL : &places[i],
            .gain_ns = number_at(entry, "gain_ns"),
            .is_upper_bound = json_is_true(json_object_get(entry, "gain_is_upper_bound")),
            .cause = g_strdup_printf("%.*s (%s)", advice ? (int)(advice - message) : -1, message,
                                     string_at(entry, "worst_process")),
            .advice = g_strdup(advice ? advice + 2 : "")};
        g_array_append_val(findings, finding);
    }
    summary_add_findings(page, findings, number_at(profile, "wall_ns"));
    g_free(places);
}

static char *draw_work(const struct profile_row *row, size_t processes)
{
    const json_t *columns = json_object_get(row->whole, "per_process");
    unsigned bars = (unsigned)MIN(processes, SUMMARY_MOST_BARS);
    double work[SUMMARY_MOST_BARS] = {0}, members[SUMMARY_MOST_BARS] = {0};
    for (size_t process = 0; process < processes; process++)
        members[process * bars / processes]++;
    for (size_t i = 0; processes && i < json_array_size(json_object_get(columns, "process")); i++) {
        uint64_t process = number_of(json_array_get(json_object_get(columns, "process"), i));
        uint64_t time = number_of(json_array_get(json_object_get(columns, "time_ns"), i));
        uint64_t wait = number_of(json_array_get(json_object_get(columns, "wait_ns"), i));
        size_t bar = MIN(process * bars / processes, bars - 1);
        work[bar] += (double)(time - MIN(time, wait)) / members[bar];
    }
    return summary_draw_bars(work, bars, (double)row->longest_ns);
}

// By the time of all processes, so what only one of many ran doesn't crowd out the rest.
static void write_constructs(struct page *page, const json_t *profile, guint most)
{
    g_autoptr(GArray) rows = profile_rows(profile);
    if (!rows->len)
        return;
    struct grid *grid = grid_new("llrrrrl");
    grid_add_row(grid, "Construct", "Where", "Count", "Time", "Waiting", "Max/mean",
                 number_at(profile, "ranks") ? "Per rank" : "Per process");
    for (guint i = 0; i < MIN(rows->len, most); i++) {
        const struct profile_row *row = &g_array_index(rows, struct profile_row, i);
        const json_t *spread = json_object_get(row->whole, "spread");
        g_autofree char *kind = g_strconcat("  ", row->kind, NULL);
        g_autofree char *label = profile_row_label(row);
        g_autofree char *place = page_shorten(label, SUMMARY_WIDEST_PLACE - 8);
        g_autofree char *work =
            draw_work(row, json_array_size(json_object_get(profile, "process_list")));
        g_autofree char *ratio =
            g_strdup_printf("%.2f", (double)MAX(1, number_at(spread, "max_ns")) /
                                        (double)MAX(1, number_at(spread, "mean_ns")));
        grid_add_row(
            grid, kind, place, format_count(row->count).text, format_duration(row->longest_ns).text,
            format_percent((double)row->wait_ns / (double)MAX(1, row->time_ns)).text, ratio, work);
    }
    summary_add_table(page, grid, rows->len - MIN(rows->len, most));
}

char *job_summary_text(const json_t *profile, const char *folder, unsigned written, bool in_colour)
{
    const json_t *processes = json_object_get(profile, "process_list");
    const json_t *notes = json_object_get(profile, "notes");
    size_t shown = MIN(json_array_size(notes), MOST_NOTES);
    struct page page = page_new(in_colour);
    write_headline(&page, profile);
    write_spread(&page, processes);
    write_endings(&page, processes);
    write_findings(&page, profile);
    write_constructs(&page, profile, summary_room(&page, shown));
    page_end_line(&page);
    for (size_t i = 0; i < shown; i++)
        page_add_paragraph(&page, STYLE_WARNING, string_of(json_array_get(notes, i)));
    if (shown < json_array_size(notes))
        page_add_paragraph(&page, STYLE_FAINT, "More notes are in profile.json.");
    summary_add_results(&page, folder, written);
    return page_finish(&page);
}
