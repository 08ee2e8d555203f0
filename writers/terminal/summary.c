#include "summary.h"

#include "summary_devices.h"
#include "summary_measures.h"
#include "summary_parts.h"
#include "support/order.h"
#include "support/text.h"

enum {
    MOST_WHEREABOUTS = 6,
};

static char *label_at(const struct profile *profile, unsigned site)
{
    return place_label(lines_at(profile->lines, site));
}

static void write_headline(struct page *page, const struct profile *profile)
{
    const struct efficiency *efficiency = &profile->efficiency;
    g_autofree char *program = page_shorten(profile->recording->info.program, 30);
    g_autofree char *ran =
        g_strdup_printf("%s ran %s on %u thread%s", program, format_duration(profile->wall_ns).text,
                        efficiency->most_at_once, plural(efficiency->most_at_once));
    summary_add_headline(page, ran, efficiency);
    if (run_paused_ns(profile->run)) {
        page_add(page, STYLE_FAINT, "  left out: %s while paused",
                 format_duration(run_paused_ns(profile->run)).text);
        page_end_line(page);
    }
}

static char *describe_whereabouts(const struct profile *profile, const struct thread_run *thread)
{
    const struct whereabouts *where = &thread->at_end;
    bool is_worker = thread->replay->is.thread_type == THREAD_WORKER;
    g_autofree char *place = label_at(profile, where->site);
    g_autofree char *lock_place = label_at(profile, where->lock_site);
    GString *text = g_string_new("");
    if (!kinds[where->kind].construct)
        g_string_append(text, is_worker ? "idle" : "in serial code");
    else if (where->kind == KIND_BARRIER_CLOSING && is_worker)
        g_string_printf(text, "done with parallel at %s", place);
    else
        g_string_printf(text, "%s %s at %s", where->is_waiting ? "waiting in" : "in",
                        kinds[where->kind].construct, place);
    if (where->holds_lock)
        g_string_append_printf(text, ", holding the lock from %s", lock_place);
    const struct process_info *info = &profile->recording->info;
    if (info->ending != ENDING_UNKNOWN && info->ending_thread == thread->replay->thread)
        g_string_append(text, info->ending == ENDING_EXIT ? " (called exit)" : " (got the signal)");
    return g_string_free(text, false);
}

// Threads that were in the same place.
struct crowd {
    char *where;
    GString *threads;
    unsigned count;
    size_t first;
};

// The odd ones out explain a crash or a deadlock.
static int smallest_first(const void *a, const void *b)
{
    const struct crowd *one = a, *other = b;
    return one->count != other->count ? (int)one->count - (int)other->count
                                      : (int)one->first - (int)other->first;
}

static GArray *gather_crowds(const struct profile *profile)
{
    enum {
        MOST_NAMED = 3,
    };
    GArray *crowds = g_array_new(false, false, sizeof(struct crowd));
    g_autoptr(GHashTable) indices = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < profile->run->thread_count; i++) {
        const struct thread_run *thread = &profile->run->threads[i];
        if (thread->at_end.has_ended || thread->replay->is.is_helper || !thread->replay->is.events)
            continue;
        g_autofree char *where = describe_whereabouts(profile, thread);
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(indices, where));
        if (!number) {
            struct crowd crowd = {g_steal_pointer(&where), g_string_new(""), 0, i};
            g_array_append_val(crowds, crowd);
            g_hash_table_insert(indices, crowd.where, GUINT_TO_POINTER(number = crowds->len));
        }
        struct crowd *crowd = &g_array_index(crowds, struct crowd, number - 1);
        if (crowd->count++ < MOST_NAMED)
            g_string_append_printf(crowd->threads, "%s%u", crowd->threads->len ? ", " : "",
                                   thread->number);
        else
            g_string_printf(crowd->threads, "%u and %u more",
                            profile->run->threads[crowd->first].number, crowd->count - 1);
    }
    g_array_sort(crowds, smallest_first);
    return crowds;
}

static void write_ending(struct page *page, const struct profile *profile)
{
    g_autofree char *ending = profile_describe_ending(profile);
    page_end_line(page);
    page_add(page, STYLE_BAD, "The program %s.", ending);
    page_end_line(page);
    g_autoptr(GArray) crowds = gather_crowds(profile);
    for (guint i = 0; i < crowds->len; i++) {
        struct crowd *crowd = &g_array_index(crowds, struct crowd, i);
        if (i < MOST_WHEREABOUTS)
            page_add(page, STYLE_PLAIN, "  thread%s %s: %s", crowd->count > 1 ? "s" : "",
                     crowd->threads->str, crowd->where);
        else if (i == MOST_WHEREABOUTS)
            page_add(page, STYLE_FAINT, "  and more in profile.json");
        if (i <= MOST_WHEREABOUTS)
            page_end_line(page);
        g_free(crowd->where);
        g_string_free(crowd->threads, true);
    }
}

static void write_task_graph(struct page *page, const struct profile *profile)
{
    const struct task_graph *graph = &profile->task_graph;
    bool has_tasks = false;
    for (guint i = 0; i < profile->constructs.rows->len; i++)
        has_tasks |= construct_is(profile->constructs.rows->pdata[i], "task");
    if (!has_tasks || !graph->span_ns)
        return;
    page_add(page, STYLE_PLAIN,
             "  work %s   critical path %s   more threads could give up to %.1fx",
             format_duration(graph->work_ns).text, format_duration(graph->span_ns).text,
             graph->most_speedup);
    if (profile->run->is_summed)
        page_add(page, STYLE_PLAIN, " (first %s)",
                 format_duration(profile_timeline_ns(profile)).text);
    page_end_line(page);
}

static int longest_first(const void *a, const void *b)
{
    uint64_t one = construct_longest_share(*(void *const *)a),
             other = construct_longest_share(*(void *const *)b);
    return DESCENDING(one, other);
}

// For each thread's number, which bar it counts towards, plus 1.
struct bars {
    uint8_t *of_thread;
    unsigned count;
};

static struct bars assign_bars(const struct profile *profile)
{
    const struct run *run = profile->run;
    uint32_t counted = profile->efficiency.threads, seen = 0;
    struct bars bars = {.of_thread = g_malloc0(
                            run->thread_count ? run->threads[run->thread_count - 1].number + 1 : 1),
                        .count = MIN(counted, SUMMARY_MOST_BARS)};
    for (size_t i = 0; i < run->thread_count; i++)
        if (thread_time_of(run, i).is_counted)
            bars.of_thread[run->threads[i].number] = (uint8_t)(seen++ * bars.count / counted + 1);
    return bars;
}

static char *draw_work(const struct construct *construct, const struct bars *bars)
{
    double work[SUMMARY_MOST_BARS] = {0};
    for (guint i = 0; i < construct->shares->len; i++) {
        const struct thread_share *share =
            &g_array_index(construct->shares, struct thread_share, i);
        unsigned bar = bars->of_thread[share->thread];
        if (bar-- && share->time_ns > share->wait_ns)
            work[bar] = MAX(work[bar], (double)(share->time_ns - share->wait_ns));
    }
    return summary_draw_bars(work, bars->count, (double)construct_longest_share(construct));
}

static void write_constructs(struct page *page, const struct profile *profile, guint most)
{
    g_autoptr(GPtrArray) ranked = g_ptr_array_copy(profile->constructs.rows, NULL, NULL);
    g_ptr_array_set_free_func(ranked, NULL);
    g_ptr_array_sort(ranked, longest_first);
    struct bars bars = assign_bars(profile);
    struct grid *grid = grid_new("llrrrl");
    grid_add_row(grid, "Construct", "Where", "Count", "Time", "Waiting", "Per thread");
    for (guint i = 0; i < MIN(ranked->len, most); i++) {
        const struct construct *construct = ranked->pdata[i];
        g_autofree char *kind = g_strconcat("  ", construct->kind, NULL);
        g_autofree char *label = construct_title(construct);
        g_autofree char *place = page_shorten(label, SUMMARY_WIDEST_PLACE);
        g_autofree char *work = draw_work(construct, &bars);
        double waiting =
            construct->time_ns ? (double)construct->wait_ns / (double)construct->time_ns : 0;
        grid_add_row(grid, kind, place, format_count(construct->count).text,
                     format_duration(construct_longest_share(construct)).text,
                     format_percent(waiting).text, work);
    }
    summary_add_table(page, grid, ranked->len - MIN(ranked->len, most));
    g_free(bars.of_thread);
}

char *summary_text(const struct profile *profile, unsigned written, bool in_colour)
{
    const GPtrArray *notes = profile->recording->problems;
    struct page page = page_new(in_colour);
    write_headline(&page, profile);
    write_task_graph(&page, profile);
    if (!profile->is_complete)
        write_ending(&page, profile);
    summary_add_findings(&page, profile->findings, profile->wall_ns);
    summary_add_devices(&page, profile);
    struct page measures = page_new(in_colour);
    measures_summary_add(&measures, profile);
    page.lines += measures.lines;
    if (profile->constructs.rows->len)
        write_constructs(&page, profile, summary_room(&page, notes->len));
    g_autofree char *tables = page_finish(&measures);
    g_string_append(page.text, tables);
    page_end_line(&page);
    for (guint i = 0; i < notes->len; i++)
        page_add_paragraph(&page, STYLE_WARNING, notes->pdata[i]);
    summary_add_results(&page, profile->recording->results, written);
    return page_finish(&page);
}
