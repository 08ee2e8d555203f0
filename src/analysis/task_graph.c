#include "analysis/task_graph.h"

#include "analysis/efficiency.h"
#include "support/order.h"

// The main thread also works before the runtime starts and after it ends.
static uint64_t unrecorded_work_ns(const struct run *run, size_t index)
{
    const struct progress *thread = &run->threads[index].replay->is;
    if (!thread->is_main)
        return 0;
    uint64_t end = moment_ns(&run->timebase, run->timeline_end),
             left = moment_ns(&run->timebase, thread->end) + run_shutdown_ns(run, index);
    return MIN(end, moment_ns(&run->timebase, thread->begin) - run_start_up_ns(run, index)) +
           (run->threads[index].is_whole && end > left ? end - left : 0);
}

static int longest_first(const void *a, const void *b)
{
    uint64_t one = ((const struct path_line *)a)->ns, other = ((const struct path_line *)b)->ns;
    return DESCENDING(one, other);
}

// `numbers` has each construct's place among the lines, from 1.
static void add_to_line(struct task_graph *graph, GHashTable *numbers, struct construct *construct,
                        uint64_t ns)
{
    if (!ns)
        return;
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, construct));
    if (!number) {
        g_array_append_vals(graph->lines, &(struct path_line){construct, 0}, 1);
        g_hash_table_insert(numbers, construct, GUINT_TO_POINTER(number = graph->lines->len));
    }
    g_array_index(graph->lines, struct path_line, number - 1).ns += ns;
}

static void list_lines(struct task_graph *graph, GHashTable *numbers, const struct run *run,
                       const struct constructs *constructs, const bool *is_on_path)
{
    uint64_t rest = graph->span_ns;
    for (uint32_t i = 0; i < run->join->path_rows.count; i++) {
        const struct keyed_ticks *row = table_at(&run->join->path_rows, i);
        struct construct *construct = constructs_find(constructs, (uint32_t)row->key);
        if (!is_on_path[row->key >> 32] || !construct)
            continue;
        uint64_t ns = MIN(rest, duration_ns(&run->timebase, row->ticks));
        add_to_line(graph, numbers, construct, ns);
        rest -= ns;
    }
    add_to_line(graph, numbers, NULL, rest);
}

static bool has_outside_events(const struct run *run, const struct constructs *constructs)
{
    uint64_t detached = 0;
    for (guint i = 0; i < constructs->rows->len; i++)
        detached += construct_detail(constructs->rows->pdata[i], "detached");
    return detached > run->join->fulfilled_in_team;
}

// The graph doesn't see a device at work, or an event being fulfilled from outside the team. Where
// tasks depend on those, the time in which the path's thread waited, and no other was busy, is
// theirs. Returns it.
static uint64_t add_outside_waits(struct task_graph *graph, GHashTable *numbers,
                                  const struct run *run, const struct constructs *constructs,
                                  size_t owner)
{
    bool awaits_events = has_outside_events(run, constructs);
    for (guint i = 0; i < constructs->rows->len; i++) {
        struct construct *task = constructs->rows->pdata[i];
        if (!construct_is(task, "task") ||
            !((awaits_events && construct_detail(task, "detached")) ||
              construct_detail(task, "target")))
            continue;
        struct thread_time time = thread_time_of(run, owner);
        uint64_t end = moment_ns(&run->timebase, run->timeline_end);
        uint64_t ns = MIN(time.ns[ACTIVITY_WAIT] - MIN(time.ns[ACTIVITY_WAIT], time.imbalance_ns),
                          end - MIN(end, graph->span_ns));
        add_to_line(graph, numbers, task, ns);
        graph->span_ns += ns;
        return ns;
    }
    return 0;
}

// A thread's share of a loop, or of a region's own code, shrinks with more threads.
static uint64_t fixed_span_ns(const struct task_graph *graph)
{
    uint64_t ns = graph->span_ns;
    for (guint i = 0; i < graph->lines->len; i++) {
        const struct path_line *line = &g_array_index(graph->lines, struct path_line, i);
        if (line->construct && line->construct->gives & (GIVES_TEAM_SIZE | GIVES_ITERATIONS) &&
            !construct_is(line->construct, "sections") &&
            !construct_is(line->construct, "taskloop"))
            ns -= line->ns;
    }
    return ns;
}

struct turn {
    size_t thread;
    uint64_t begin, end, span;
    uint64_t best;  // of any chain among this turn and those that end earlier
    guint previous; // how many end before it begins
};

static int earliest_end_first(const void *a, const void *b)
{
    return ASCENDING(((const struct turn *)a)->end, ((const struct turn *)b)->end);
}

static guint count_ended(const struct turn *turns, guint count, uint64_t time)
{
    guint low = 0;
    while (low < count) {
        guint middle = low + (count - low) / 2;
        if (turns[middle].end <= time)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static uint64_t best_of(const struct turn *turns, guint count)
{
    return count ? turns[count - 1].best : 0;
}

// Native threads that live side by side are independent; one that begins after another's end
// follows it. Marks the heaviest chain, and returns its thread with the longest span.
static size_t chain_turns(struct task_graph *graph, GArray *list, bool *is_on_path)
{
    g_array_sort(list, earliest_end_first);
    struct turn *turns = (struct turn *)list->data, longest = {0};
    for (guint i = 0; i < list->len; i++) {
        turns[i].previous = count_ended(turns, i, turns[i].begin);
        turns[i].best = MAX(best_of(turns, i), turns[i].span + best_of(turns, turns[i].previous));
    }
    graph->span_ns = best_of(turns, list->len);
    for (guint left = list->len; left-- > 0;)
        if (turns[left].best > best_of(turns, left)) {
            is_on_path[turns[left].thread] = true;
            longest = turns[left].span > longest.span ? turns[left] : longest;
            left = turns[left].previous;
        }
    return longest.thread;
}

struct task_graph task_graph_of(const struct run *run, const struct constructs *constructs)
{
    struct task_graph graph = {.lines = g_array_new(false, false, sizeof(struct path_line))};
    if (!run->join)
        return graph;
    g_autoptr(GArray) turns = g_array_new(false, false, sizeof(struct turn));
    uint64_t offloaded_ns = 0;
    for (size_t i = 0; i < run->thread_count; i++) {
        const struct joined_thread *thread = &run->join->threads[i];
        struct thread_time time = thread_time_of(run, i);
        if (run->threads[i].replay->is.is_helper)
            offloaded_ns += duration_ns(&run->timebase, thread->work);
        if (!time.is_counted)
            continue;
        uint64_t unrecorded = unrecorded_work_ns(run, i);
        graph.work_ns +=
            duration_ns(&run->timebase, thread->work + thread->unseen_work) + unrecorded;
        struct turn turn = {.thread = i,
                            .begin = time.begin_ns,
                            .end = time.end_ns,
                            .span = duration_ns(&run->timebase, thread->span) + unrecorded};
        g_array_append_val(turns, turn);
    }
    g_autofree bool *is_on_path = g_new0(bool, run->thread_count);
    size_t owner = chain_turns(&graph, turns, is_on_path);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    list_lines(&graph, numbers, run, constructs, is_on_path);
    // What the path waited for is work, whether a helper did it or something unseen.
    uint64_t outside_ns = add_outside_waits(&graph, numbers, run, constructs, owner);
    graph.work_ns += MAX(offloaded_ns, outside_ns);
    uint64_t shortenable = MIN(graph.work_ns, moment_ns(&run->timebase, run->timeline_end));
    g_array_sort(graph.lines, longest_first);
    graph.most_speedup = MAX(1, (double)shortenable / (double)MAX(1, fixed_span_ns(&graph)));
    return graph;
}
