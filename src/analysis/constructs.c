#include "analysis/constructs.h"

#include "analysis/costs.h"
#include "support/order.h"
#include "support/tables.h"

static void construct_free(void *data)
{
    struct construct *construct = data;
    g_array_unref(construct->details);
    g_array_unref(construct->shares);
    g_free(construct);
}

// Without a line, the function's name has the offset.
int constructs_compare(const struct construct *a, const struct construct *b)
{
    int order = strcmp(a->place->file, b->place->file);
    if (!order)
        order = ASCENDING(a->place->line, b->place->line);
    if (!order && !a->place->line)
        order = strcmp(a->place->function, b->place->function);
    if (!order && !a->place->line)
        order = strcmp(a->place->module, b->place->module);
    if (!order && construct_is(a, "user") && construct_is(b, "user"))
        order = g_strcmp0(a->place->name, b->place->name);
    return order ? order : strcmp(a->kind, b->kind);
}

static int by_identity(const void *a, const void *b)
{
    return constructs_compare(a, b);
}

static int by_time(const void *a, const void *b)
{
    const struct construct *one = *(void *const *)a, *other = *(void *const *)b;
    return one->time_ns == other->time_ns  ? constructs_compare(one, other)
           : one->time_ns > other->time_ns ? -1
                                           : 1;
}

void mark_namesakes(GHashTable *names, const char *name, bool *flag)
{
    if (!name || !*name)
        return;
    bool *other = g_hash_table_lookup(names, name);
    if (other)
        *other = *flag = true;
    g_hash_table_insert(names, (char *)name, flag);
}

struct merger {
    const struct lines *lines;
    struct table by_key; // of struct known_row
    GTree *by_identity;
    GPtrArray *constructs;
};

struct known_row {
    uint64_t key;
    struct construct *construct;
};

static struct construct *construct_for(struct merger *merger, uint64_t key)
{
    struct known_row *known = tables_entry(&merger->by_key, key);
    struct construct wanted = {.kind = kinds[row_kind(key)].construct,
                               .place = lines_at(merger->lines, row_site(key)),
                               .min_ns = UINT64_MAX,
                               .knows_extremes = true};
    if (!known->construct && !(known->construct = g_tree_lookup(merger->by_identity, &wanted))) {
        wanted.details = g_array_new(false, false, sizeof(struct detail));
        wanted.shares = g_array_new(false, false, sizeof(struct thread_share));
        known->construct = g_memdup2(&wanted, sizeof wanted);
        g_tree_insert(merger->by_identity, known->construct, known->construct);
        g_ptr_array_add(merger->constructs, known->construct);
    }
    return known->construct;
}

static void add_detail(GArray *details, const char *name, uint64_t count)
{
    guint i = 0;
    while (i < details->len && strcmp(g_array_index(details, struct detail, i).name, name) != 0)
        i++;
    if (i == details->len)
        g_array_append_vals(details, &(struct detail){name, 0}, 1);
    g_array_index(details, struct detail, i).count += count;
}

static void add_time(struct construct *construct, struct thread_share share)
{
    GArray *shares = construct->shares;
    if (!shares->len ||
        g_array_index(shares, struct thread_share, shares->len - 1).thread != share.thread)
        g_array_append_vals(shares, &(struct thread_share){.thread = share.thread}, 1);
    struct thread_share *last = &g_array_index(shares, struct thread_share, shares->len - 1);
    last->time_ns += share.time_ns;
    last->wait_ns += share.wait_ns;
    last->entries += share.entries;
    construct->time_ns += share.time_ns;
    construct->wait_ns += share.wait_ns;
}

static void add_row(struct construct *construct, const struct run *run, uint32_t thread,
                    const struct row *row)
{
    const struct kind_info *kind = &kinds[row_kind(row->key)];
    const struct timebase *timebase = &run->timebase;
    construct->gives |= kind->gives;
    if (kind->detail && row->count)
        add_detail(construct->details, kind->detail, row->count);
    if (kind->gives & GIVES_COUNT)
        construct->count += row->count;
    if (kind->gives & GIVES_TIME)
        add_time(construct, (struct thread_share){thread, duration_ns(timebase, row->time),
                                                  duration_ns(timebase, row->wait), row->count});
    if (kind->gives & GIVES_DURATIONS) {
        construct->durations += row->count;
        construct->duration_total_ns += duration_ns(timebase, row->time);
        if (row->min <= row->max) {
            construct->min_ns = MIN(construct->min_ns, duration_ns(timebase, row->min));
            construct->max_ns = MAX(construct->max_ns, duration_ns(timebase, row->max));
        }
        if (run->is_summed && row_kind(row->key) == KIND_BARRIER_CLOSING)
            construct->knows_extremes = false;
    }
    if (kind->gives & GIVES_ITERATIONS) {
        construct->iterations += row->iterations;
        construct->chunks += row->chunks;
    }
    if (kind->gives & GIVES_TEAM_SIZE)
        construct->largest_team = MAX(construct->largest_team, row->largest_team);
}

uint64_t construct_mean_ns(const struct construct *construct)
{
    return construct->durations ? construct->duration_total_ns / construct->durations : 0;
}

uint64_t construct_detail(const struct construct *construct, const char *name)
{
    for (guint i = 0; i < construct->details->len; i++)
        if (strcmp(g_array_index(construct->details, struct detail, i).name, name) == 0)
            return g_array_index(construct->details, struct detail, i).count;
    return 0;
}

uint64_t construct_longest_share(const struct construct *construct)
{
    uint64_t longest = 0;
    for (guint i = 0; i < construct->shares->len; i++)
        longest = MAX(longest, g_array_index(construct->shares, struct thread_share, i).time_ns);
    return longest;
}

const char *construct_name(const struct construct *construct)
{
    return construct_is(construct, "user") ? construct->place->name : NULL;
}

char *construct_title(const struct construct *construct)
{
    return place_title(construct->place, construct_name(construct), construct->has_namesake);
}

char *construct_label(const struct construct *construct)
{
    g_autofree char *place = construct_title(construct);
    return g_strjoin(" ", construct->kind, place, NULL);
}

double construct_mean_team(const struct construct *region)
{
    uint64_t members =
        construct_detail(region, "implicit_tasks") + construct_detail(region, "initial_tasks");
    // Where the team never changes, a worker's late start doesn't make it look smaller.
    if (members >= region->count * region->largest_team || !region->duration_total_ns)
        return (double)members / (double)MAX(1, region->count);
    return CLAMP((double)region->time_ns / (double)region->duration_total_ns, 1,
                 (double)region->largest_team);
}

bool constructs_have_beside(const struct constructs *constructs, const struct construct *construct,
                            const char *kind)
{
    for (guint i = 0; construct->place->line && i < constructs->rows->len; i++) {
        const struct construct *other = constructs->rows->pdata[i];
        if (other->place->line == construct->place->line && construct_is(other, kind) &&
            g_str_equal(other->place->file, construct->place->file))
            return true;
    }
    return false;
}

double blame_limit(const GPtrArray *rows, enum blame first, enum blame last, double limit)
{
    double total = 0;
    for (guint i = 0; i < rows->len; i++)
        for (enum blame blame = first; blame <= last; blame++)
            total += ((struct construct *)rows->pdata[i])->blame_ns[blame];
    for (guint i = 0; i < rows->len && total > limit; i++)
        for (enum blame blame = first; blame <= last; blame++)
            ((struct construct *)rows->pdata[i])->blame_ns[blame] *= limit / total;
    return MAX(0, limit - total);
}

void blame_waits_behind_locks(const GPtrArray *rows, double behind_ns)
{
    double blamed = 0;
    for (guint i = 0; i < rows->len; i++)
        blamed += ((struct construct *)rows->pdata[i])->blame_ns[BLAME_HOLDING];
    for (guint i = 0; i < rows->len && blamed > 0; i++)
        ((struct construct *)rows->pdata[i])->blame_ns[BLAME_HOLDING] *=
            1 + MIN(1, behind_ns / blamed);
}

static double tiny_tasks_of(const struct construct *construct)
{
    bool are_tiny = construct_is(construct, "task") &&
                    construct_spread(construct).work_ns < construct->count * TINY_TASK_NS;
    return are_tiny ? (double)construct->count : 0;
}

double count_tiny_tasks(const GPtrArray *rows)
{
    double tasks = 0;
    for (guint i = 0; i < rows->len; i++)
        tasks += tiny_tasks_of(rows->pdata[i]);
    return tasks;
}

void blame_tiny_tasks(const GPtrArray *rows, double lost_ns)
{
    double tasks = count_tiny_tasks(rows);
    for (guint i = 0; i < rows->len && tasks > 0; i++)
        ((struct construct *)rows->pdata[i])->blame_ns[BLAME_RUNTIME] +=
            lost_ns * tiny_tasks_of(rows->pdata[i]) / tasks;
}

struct spread construct_spread(const struct construct *construct)
{
    struct spread spread = {0};
    for (guint i = 0; i < construct->shares->len; i++) {
        const struct thread_share *share =
            &g_array_index(construct->shares, struct thread_share, i);
        if (i == 0 || share_work_ns(share) > share_work_ns(&spread.most))
            spread.most = *share;
        if (i == 0 || share_work_ns(share) < share_work_ns(&spread.least))
            spread.least = *share;
        spread.work_ns += share_work_ns(share);
    }
    return spread;
}

double construct_uneven_ns(const struct construct *construct)
{
    struct spread spread = construct_spread(construct);
    return (double)share_work_ns(&spread.most) * construct->shares->len - (double)spread.work_ns;
}

struct construct *constructs_find(const struct constructs *constructs, uint64_t key)
{
    const struct known_row *known = tables_find(&constructs->by_key, key);
    return known ? known->construct : NULL;
}

void constructs_free(struct constructs *constructs)
{
    g_ptr_array_unref(constructs->rows);
    table_free(&constructs->by_key);
}

struct constructs constructs_merge(const struct run *run, const struct lines *lines)
{
    struct merger merger = {.lines = lines,
                            .by_identity = g_tree_new(by_identity),
                            .constructs = g_ptr_array_new_with_free_func(construct_free)};
    tables_start(&merger.by_key, sizeof(struct known_row));
    for (size_t thread = 0; thread < run->thread_count; thread++) {
        const struct replay *replay = run->threads[thread].replay;
        for (uint32_t i = 0; i < replay->rows.count; i++) {
            const struct row *row = replay_row(replay, i);
            if (kinds[row_kind(row->key)].construct && row_site(row->key) != SITE_RUNTIME &&
                (row->count || row->time))
                add_row(construct_for(&merger, row->key), run, run->threads[thread].number, row);
            // A target's transfers know it by its site without the call path.
            const struct label *path =
                recording_label(run->recording, row_site(row->key), LABEL_PATH);
            if (path && kind_is_target(row_kind(row->key)))
                construct_for(&merger, row_key(row_kind(row->key), path->base));
        }
    }
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < merger.constructs->len; i++) {
        // Rounding, and the time of tasks that only split a taskloop, can put the mean outside.
        struct construct *construct = merger.constructs->pdata[i];
        construct->min_ns = MIN(construct->min_ns, construct_mean_ns(construct));
        construct->max_ns = MAX(construct->max_ns, construct_mean_ns(construct));
        mark_namesakes(names, construct_name(construct), &construct->has_namesake);
    }
    g_tree_unref(merger.by_identity);
    g_ptr_array_sort(merger.constructs, by_time);
    return (struct constructs){merger.constructs, merger.by_key};
}
