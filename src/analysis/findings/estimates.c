#include "analysis/findings/estimates.h"

#include "analysis/costs.h"
#include "analysis/sums.h"

enum {
    // Less, on average, is what a free lock costs.
    SHORTEST_CONTENDED_WAIT_NS = 100,
};

static bool is_mutex(const struct construct *construct)
{
    return construct_is(construct, "lock") || construct_is(construct, "critical") ||
           construct_is(construct, "ordered") || construct_is(construct, "atomic");
}

// Who held the lock is not known, so the line that waited stands in.
static void blame_waiter(struct construct *mutex)
{
    if (mutex->wait_ns > mutex->count * SHORTEST_CONTENDED_WAIT_NS)
        mutex->blame_ns[BLAME_HOLDING] = (double)mutex->wait_ns;
}

// Totals don't tell how many executions were slow, but the longest bounds what a few could add.
static bool is_usual_cost(const struct construct *construct, double each_ns, uint64_t entries)
{
    if (each_ns <= (double)SLOW_BARRIER_NS)
        return true;
    uint64_t team = MAX(1, construct->blamed_team);
    // A barrier's first stretch also has the fork in it, which its durations don't show.
    double beyond = MIN(each_ns, (double)construct_mean_ns(construct)) - (double)SLOW_BARRIER_NS;
    return each_ns <= (double)longest_barrier(SLOW_BARRIER_NS, team) &&
           beyond * (double)entries > (double)(FEW_OUTLIERS * construct->max_ns * team);
}

// The least idle thread's time in the runtime and its barriers is what every thread pays.
static void blame_barriers(const struct profile *profile)
{
    const struct run *run = profile->run;
    struct table tallies = sums_tally_stretches(run);
    uint64_t behind_locks = 0;
    for (uint32_t i = 0; i < tallies.count; i++) {
        const struct keyed_tally *row = table_at(&tallies, i);
        behind_locks += tally_behind_locks(&row->tally);
        struct construct *construct = constructs_find(&profile->constructs, row->key);
        double each = (double)duration_ns(&run->timebase, row->tally.least.idle);
        if (!construct || !is_usual_cost(construct, each, row->tally.threads))
            continue;
        construct->blame_ns[BLAME_RUNTIME] += each * (double)row->tally.threads;
        construct->grains += (double)row->tally.threads;
        construct->grain_work_ns += (double)duration_ns(&run->timebase, row->work);
    }
    table_free(&tallies);
    blame_waits_behind_locks(profile->constructs.rows,
                             (double)duration_ns(&run->timebase, behind_locks));
}

// A thread with less work in a loop has lost no more than it ever waited: it may have been busy
// elsewhere, as in a `single nowait`.
static double uneven_and_waited_ns(const struct run *run, const struct construct *loop)
{
    struct spread spread = construct_spread(loop);
    uint64_t lost = 0;
    for (size_t i = 0, next = 0; i < run->thread_count && next < loop->shares->len; i++) {
        const struct thread_share *share = &g_array_index(loop->shares, struct thread_share, next);
        if (share->thread != run->threads[i].number)
            continue;
        lost += MIN(share_work_ns(&spread.most) - share_work_ns(share),
                    duration_ns(&run->timebase, run->threads[i].replay->is.spent[ACTIVITY_WAIT]));
        next++;
    }
    return (double)lost;
}

static char *line_key(const struct construct *construct)
{
    return g_strdup_printf("%u %s", construct->place->line, construct->place->file);
}

// A wait in the barrier that ends a construct is first that construct's, which leaves less for one
// with `nowait` elsewhere. Scales the rest of the estimates down, and returns the wait that is
// left.
static double limit_uneven(const GPtrArray *rows, double barrier_wait)
{
    g_autoptr(GHashTable) barriers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree double *own = g_new0(double, rows->len);
    for (guint i = 0; i < rows->len; i++) {
        struct construct *barrier = rows->pdata[i];
        if (construct_is(barrier, "implicit_barrier") && barrier->place->line)
            g_hash_table_insert(barriers, line_key(barrier), barrier);
    }
    for (guint i = 0; i < rows->len; i++) {
        struct construct *construct = rows->pdata[i];
        g_autofree char *key = line_key(construct);
        const struct construct *barrier = g_hash_table_lookup(barriers, key);
        double most = barrier ? MIN(barrier_wait, (double)barrier->wait_ns) : 0;
        own[i] = MIN(construct->blame_ns[BLAME_UNEVEN], most);
        // A loop with a barrier of its own delays nobody at another.
        bool is_settled = barrier && construct_is_loop(construct);
        construct->blame_ns[BLAME_UNEVEN] =
            is_settled ? 0 : construct->blame_ns[BLAME_UNEVEN] - own[i];
        barrier_wait -= own[i];
    }
    barrier_wait = blame_limit(rows, BLAME_UNEVEN, BLAME_UNEVEN, barrier_wait);
    for (guint i = 0; i < rows->len; i++)
        ((struct construct *)rows->pdata[i])->blame_ns[BLAME_UNEVEN] += own[i];
    return barrier_wait;
}

// As in the join, tiny tasks come before the `single` that seems busy creating them. Returns how
// much of the barriers' wait is theirs.
static double blame_waits_for_tasks(const struct profile *profile, double barrier_wait)
{
    const GPtrArray *rows = profile->constructs.rows;
    double task_wait = -barrier_wait, beyond_loops = barrier_wait;
    for (size_t i = 0; i < profile->run->thread_count; i++) {
        struct thread_time time = thread_time_of(profile->run, i);
        task_wait += time.is_counted ? (double)time.ns[ACTIVITY_WAIT] : 0;
    }
    for (guint i = 0; i < rows->len; i++) {
        const struct construct *construct = rows->pdata[i];
        beyond_loops -= construct_is_serial(construct) ? 0 : construct->blame_ns[BLAME_UNEVEN];
    }
    task_wait = MAX(0, task_wait);
    double most =
        count_tiny_tasks(rows) * (double)TINY_TASK_NS * profile->efficiency.most_at_once / 4;
    double lost = MIN(most, task_wait + MAX(0, beyond_loops));
    blame_tiny_tasks(rows, lost);
    return MAX(0, lost - task_wait);
}

static struct construct *host_of(const struct constructs *constructs, uint64_t key)
{
    if (row_kind(key) != KIND_TEAM_TASKS)
        return kind_is_serial(row_kind(key)) ? constructs_find(constructs, key) : NULL;
    struct construct *region = constructs_find(constructs, row_key(KIND_MEMBER, row_site(key)));
    return region ? region
                  : constructs_find(constructs, row_key(KIND_LEAGUE_MEMBER, row_site(key)));
}

static void find_task_work(const struct profile *profile)
{
    const struct run *run = profile->run;
    bool is_booked = false;
    for (size_t thread = 0; thread < run->thread_count; thread++) {
        const struct replay *replay = run->threads[thread].replay;
        for (uint32_t i = 0; i < replay->rows.count; i++) {
            const struct row *row = replay_row(replay, i);
            struct construct *host = host_of(&profile->constructs, row->key);
            is_booked |= row_kind(row->key) == KIND_TEAM_TASKS;
            if (host && row->hosted_time > row->hosted_wait)
                host->task_work_ns +=
                    (double)duration_ns(&run->timebase, row->hosted_time - row->hosted_wait);
        }
    }
    if (is_booked)
        return;
    // In the folds of releases before 0.3, any task may have run anywhere.
    const GPtrArray *rows = profile->constructs.rows;
    double all = 0;
    for (guint i = 0; i < rows->len; i++)
        if (construct_is(rows->pdata[i], "task"))
            all += (double)construct_spread(rows->pdata[i]).work_ns;
    for (guint i = 0; i < rows->len; i++)
        ((struct construct *)rows->pdata[i])->task_work_ns = all;
}

static double estimate_uneven(const struct profile *profile, const struct construct *construct)
{
    double others = profile->efficiency.most_at_once - 1;
    if (construct_is(construct, "reduction"))
        return (double)construct_spread(construct).work_ns * others;
    if (construct_is_serial(construct))
        return MAX(0, (double)construct_spread(construct).work_ns - construct->task_work_ns) *
               others;
    bool is_shared = construct->gives & GIVES_ITERATIONS && !construct_is(construct, "taskloop");
    return is_shared ? uneven_and_waited_ns(profile->run, construct) : 0;
}

// 0 for any other construct, and where tasks may be what is uneven.
static double uneven_region_ns(const struct construct *region)
{
    // The threads of different nested teams can differ without waiting for each other.
    double uneven = MIN(construct_uneven_ns(region), (double)region->wait_ns);
    return region->gives & GIVES_TEAM_SIZE && region->task_work_ns < uneven / 10 ? uneven : 0;
}

void estimates_blame(const struct profile *profile)
{
    const GPtrArray *rows = profile->constructs.rows;
    find_task_work(profile);
    double barrier_wait = 0;
    for (guint i = 0; i < rows->len; i++) {
        const struct construct *construct = rows->pdata[i];
        if (construct_is(construct, "barrier") || construct_is(construct, "implicit_barrier"))
            barrier_wait += (double)construct->wait_ns;
    }
    for (guint i = 0; i < rows->len; i++) {
        struct construct *construct = rows->pdata[i];
        construct->blamed_team = construct->shares->len;
        if (is_mutex(construct))
            blame_waiter(construct);
        // A timeline that stops early has found some of it already.
        double uneven = estimate_uneven(profile, construct);
        construct->blame_ns[BLAME_UNEVEN] = MAX(construct->blame_ns[BLAME_UNEVEN], uneven);
    }
    double imbalance = (double)duration_ns(&profile->run->timebase, profile->run->imbalance);
    double left = barrier_wait - blame_waits_for_tasks(profile, barrier_wait);
    double unexplained = limit_uneven(rows, left) - (barrier_wait - imbalance);
    // What no construct inside a region explains is the region's own.
    double uneven_regions = 0;
    for (guint i = 0; i < rows->len; i++)
        uneven_regions += uneven_region_ns(rows->pdata[i]);
    for (guint i = 0; i < rows->len && unexplained > 0 && uneven_regions > 0; i++) {
        struct construct *region = rows->pdata[i];
        region->blame_ns[BLAME_UNEVEN] +=
            uneven_region_ns(region) * MIN(1, unexplained / uneven_regions);
    }
    blame_barriers(profile);
}
