#include "analysis/findings/blame.h"

#include "analysis/costs.h"
#include "analysis/findings/estimates.h"
#include "analysis/findings/schedules.h"
#include "support/order.h"

static double ns_of(const struct profile *profile, uint64_t ticks)
{
    return (double)duration_ns(&profile->run->timebase, ticks);
}

static int by_pair(const void *a, const void *b)
{
    const struct wait_blame *one = a, *other = b;
    int order = constructs_compare(one->culprit, other->culprit);
    return order ? order : constructs_compare(one->waiter, other->waiter);
}

static int longest_first(const void *a, const void *b)
{
    uint64_t one = ((const struct wait_blame *)a)->ns, other = ((const struct wait_blame *)b)->ns;
    return DESCENDING(one, other);
}

static void add_wait(const struct profile *profile, GArray *list, uint64_t culprit, uint64_t waiter,
                     uint64_t ticks)
{
    // A region's last stretch ends in its closing barrier.
    const struct construct *closing =
        constructs_find(&profile->constructs, row_key(KIND_BARRIER_CLOSING, row_site(waiter)));
    bool is_region = kind_is_member(row_kind(waiter));
    struct wait_blame wait = {constructs_find(&profile->constructs, culprit),
                              is_region && closing ? closing
                                                   : constructs_find(&profile->constructs, waiter),
                              duration_ns(&profile->run->timebase, ticks)};
    if (wait.culprit && wait.waiter && wait.ns)
        g_array_append_val(list, wait);
}

// Several sites can be one line.
static void merge_waits(GArray *list)
{
    struct wait_blame *waits = (struct wait_blame *)(void *)list->data;
    guint kept = 0;
    g_array_sort(list, by_pair);
    for (guint i = 0; i < list->len; i++)
        if (kept && by_pair(&waits[kept - 1], &waits[i]) == 0)
            waits[kept - 1].ns += waits[i].ns;
        else
            waits[kept++] = waits[i];
    g_array_set_size(list, kept);
    g_array_sort(list, longest_first);
}

static bool is_uneven(const struct loss *loss)
{
    return loss->key.cause == CAUSE_UNEVEN || loss->key.cause == CAUSE_FEW;
}

static void list_waits(struct profile *profile, const struct join *join)
{
    for (uint32_t i = 0; i < join->lock_blame.count; i++) {
        const struct keyed_ticks *pair = table_at(&join->lock_blame, i);
        add_wait(profile, profile->lock_blame, pair->key >> 32, (uint32_t)pair->key, pair->ticks);
    }
    for (uint32_t i = 0; i < join->losses.count; i++) {
        const struct loss *loss = table_at(&join->losses, i);
        if (is_uneven(loss) || loss->key.cause == CAUSE_NESTED || loss->key.cause == CAUSE_PATH)
            add_wait(profile, profile->barrier_blame, loss->key.culprit, loss->key.barrier,
                     loss->ticks);
    }
    merge_waits(profile->lock_blame);
    merge_waits(profile->barrier_blame);
    profile->hand_over_ns = duration_ns(&profile->run->timebase, join->hand_over);
}

// A holder also causes the hand-overs to its waiters, and the barrier waits that follow.
static void blame_holders(const struct profile *profile, const struct join *join)
{
    // Beyond this, a lock's waits are its own cost and have little to do with contention.
    const double most_hand_over = 10;
    const GArray *waits = profile->lock_blame;
    g_autoptr(GHashTable) blamed_of_waiter = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < waits->len; i++) {
        const struct wait_blame *wait = &g_array_index(waits, struct wait_blame, i);
        gsize so_far = GPOINTER_TO_SIZE(g_hash_table_lookup(blamed_of_waiter, wait->waiter));
        g_hash_table_insert(blamed_of_waiter, (void *)wait->waiter,
                            GSIZE_TO_POINTER(so_far + wait->ns));
    }
    for (guint i = 0; i < waits->len; i++) {
        const struct wait_blame *wait = &g_array_index(waits, struct wait_blame, i);
        double with_hand_over =
            (double)wait->waiter->wait_ns /
            (double)GPOINTER_TO_SIZE(g_hash_table_lookup(blamed_of_waiter, wait->waiter));
        // At an ordered region, threads wait for their turn even while nobody is inside.
        if (!construct_is(wait->waiter, "ordered"))
            with_hand_over = CLAMP(with_hand_over, 1, most_hand_over);
        ((struct construct *)wait->culprit)->blame_ns[BLAME_HOLDING] +=
            (double)wait->ns * with_hand_over;
    }
    blame_waits_behind_locks(profile->constructs.rows, ns_of(profile, join->behind_locks));
}

static bool has_iterations(const struct construct *construct)
{
    return (construct_is_loop(construct) || construct_is(construct, "sections")) &&
           construct->iterations;
}

static void blame_uneven(const struct profile *profile, struct construct *culprit,
                         const struct loss *loss)
{
    bool are_few =
        loss->key.cause == CAUSE_FEW && has_iterations(culprit) && !profile->run->is_summed;
    enum blame blame = are_few ? BLAME_FEW_ITERATIONS : BLAME_UNEVEN;
    double ns = ns_of(profile, loss->ticks), *mean = &culprit->blamed_iterations[blame];
    culprit->blame_ns[blame] += ns;
    culprit->inner_idle_ns += are_few ? 0 : ns_of(profile, loss->inner_ticks);
    culprit->has_nested_teams |= loss->inner_ticks > 0;
    if (ns > 0 && !profile->run->is_summed)
        *mean +=
            (loss->iteration_ticks / (double)loss->ticks - *mean) * ns / culprit->blame_ns[blame];
}

static uint64_t ticks_but_outliers(const struct loss *loss)
{
    bool is_usual = loss->slow_stretches > FEW_OUTLIERS + loss->stretches / 10;
    return loss->ticks + (is_usual ? loss->slow_ticks : 0);
}

// Where the timeline stops early, the totals tell the runtime's cost in more of the run.
static void blame_stretches(const struct profile *profile, const struct join *join)
{
    for (uint32_t i = 0; i < join->losses.count; i++) {
        const struct loss *loss = table_at(&join->losses, i);
        struct construct *culprit = constructs_find(&profile->constructs, loss->key.culprit);
        if (!culprit || loss->key.cause == CAUSE_TINY_TASKS ||
            (profile->run->is_summed && loss->key.cause == CAUSE_RUNTIME))
            continue;
        if (loss->key.cause == CAUSE_NESTED) {
            // The estimates share out all barrier waits by themselves.
            culprit->outer_wait_ns += profile->run->is_summed ? 0 : ns_of(profile, loss->ticks);
            culprit->inner_idle_ns += ns_of(profile, loss->inner_ticks);
            continue;
        }
        if (is_uneven(loss))
            blame_uneven(profile, culprit, loss);
        else
            culprit->blame_ns[loss->key.cause == CAUSE_PATH ? BLAME_PATH : BLAME_RUNTIME] +=
                ns_of(profile, ticks_but_outliers(loss));
        culprit->grains += (double)(loss->executions * loss->largest_team);
        culprit->grain_work_ns += ns_of(profile, loss->work);
        culprit->blamed_team = MAX(culprit->blamed_team, loss->largest_team);
    }
}

// Totals know only the mean of a loop's iterations.
static void blame_few_iterations(struct construct *loop)
{
    if (has_iterations(loop) && loop_iterations(loop) + 0.5 < (double)loop->blamed_team) {
        loop->blame_ns[BLAME_FEW_ITERATIONS] = loop->blame_ns[BLAME_UNEVEN];
        loop->blame_ns[BLAME_UNEVEN] = 0;
    }
}

static double lost_to_tiny_tasks(const struct profile *profile, const struct join *join)
{
    double lost = 0;
    for (uint32_t i = 0; i < join->losses.count; i++) {
        const struct loss *loss = table_at(&join->losses, i);
        lost += loss->key.cause == CAUSE_TINY_TASKS ? ns_of(profile, loss->ticks) : 0;
    }
    return lost;
}

// A lock that is seldom waited for seldom moves between cores, so this at most doubles its blame.
static void blame_lock_itself(struct construct *holder, double held)
{
    double holds = (double)holder->count;
    double cost = MIN(held, holds * (double)CONTENDED_HOLD_NS) + holds * (double)LOCK_CALLS_NS;
    holder->blame_ns[BLAME_HOLDING] += MIN(holder->blame_ns[BLAME_HOLDING], cost);
}

static void blame_hidden_costs(struct construct *construct)
{
    bool is_task = construct_is(construct, "task");
    bool is_dealt_out =
        construct_detail(construct, "dynamic") || construct_detail(construct, "guided");
    double grains = (double)(is_task ? construct->count : is_dealt_out ? construct->chunks : 0);
    double work = (double)(construct->time_ns - MIN(construct->time_ns, construct->wait_ns));
    blame_lock_itself(construct, work);
    if (grains == 0)
        return;
    // A chunk's cost is within the loop's time; most of a task's is its creator's.
    double cost = is_task ? grains * (double)TASK_COST_NS
                          : MIN(work, grains * loop_most_chunk_cost_ns(construct));
    construct->blame_ns[BLAME_RUNTIME] += cost;
    construct->grains = grains;
    construct->grain_work_ns = work;
}

// The two gaps lie outside the thread's life, and inside that of no other that forks.
static void blame_serial_gaps(const struct profile *profile, size_t index, double gap_before,
                              double gap_after)
{
    const struct replay *replay = profile->run->threads[index].replay;
    struct thread_time time = thread_time_of(profile->run, index);
    double others = profile->efficiency.most_at_once - 1;
    double before = (double)(moment_ns(&profile->run->timebase, replay->is.begin) - time.begin_ns -
                             time.start_up_ns);
    double after =
        (double)time.ns[ACTIVITY_USEFUL] - before - ns_of(profile, replay->is.useful_at_join);
    before += gap_before;
    after = MAX(0, after) + gap_after;
    for (uint32_t i = 0; i < replay->rows.count; i++) {
        const struct row *row = replay_row(replay, i);
        struct construct *region = constructs_find(&profile->constructs, row->key);
        if (!region || !(kinds[row_kind(row->key)].gives & GIVES_TEAM_SIZE))
            continue;
        region->blame_ns[BLAME_SERIAL_BEFORE] +=
            others *
            (ns_of(profile, row->serial_before) + (i == replay->is.first_fork ? before : 0));
        if (i == replay->is.first_fork)
            region->start_up_ns += others * MIN(before, (double)START_UP_NS);
        if (i == replay->is.last_fork)
            region->blame_ns[BLAME_SERIAL_AFTER] += others * after;
        if (row->serial_before)
            region->blame_ns[BLAME_SMALL_TEAM] +=
                ns_of(profile, row->time) * MAX(0, others + 1 - construct_mean_team(region));
    }
}

static bool forks_regions(const struct run *run, size_t index)
{
    return run->threads[index].replay->is.first_fork && thread_time_of(run, index).is_counted;
}

static void blame_forking_threads(const struct profile *profile)
{
    const struct run *run = profile->run;
    uint64_t last_end = 0, covered = 0;
    for (size_t i = 0; i < run->thread_count; i++)
        if (forks_regions(run, i))
            last_end = MAX(last_end, thread_time_of(run, i).end_ns);
    for (size_t i = 0; i < run->thread_count; i++) {
        if (!forks_regions(run, i))
            continue;
        struct thread_time time = thread_time_of(run, i);
        bool is_last = time.end_ns == last_end && covered < last_end && run->threads[i].is_whole;
        blame_serial_gaps(profile, i, (double)(time.begin_ns - MIN(time.begin_ns, covered)),
                          is_last ? (double)(profile->wall_ns - last_end) : 0);
        covered = MAX(covered, time.end_ns);
    }
}

// A thread that waits for its team leaves its own nested team idle too. Returns what is left
// of that.
static double blame_other_teams(const GPtrArray *rows, double idle)
{
    for (guint i = 0; i < rows->len; i++) {
        struct construct *construct = rows->pdata[i];
        construct->inner_idle_ns = MIN(idle, construct->inner_idle_ns);
        construct->blame_ns[BLAME_UNEVEN] += construct->inner_idle_ns + construct->outer_wait_ns;
        idle -= construct->inner_idle_ns;
    }
    return idle;
}

// With nested teams or several native threads, the others need not have been idle meanwhile.
static void blame_serial_code(const struct profile *profile)
{
    const GPtrArray *rows = profile->constructs.rows;
    blame_forking_threads(profile);
    double idle = profile->efficiency.serial_loss * profile->efficiency.most_at_once *
                  (double)profile->wall_ns;
    idle = blame_limit(rows, BLAME_SERIAL_BEFORE, BLAME_SERIAL_AFTER, idle);
    blame_limit(rows, BLAME_SMALL_TEAM, BLAME_SMALL_TEAM, blame_other_teams(rows, idle));
}

void blame_constructs(struct profile *profile)
{
    const struct run *run = profile->run;
    profile->lock_blame = g_array_new(false, false, sizeof(struct wait_blame));
    profile->barrier_blame = g_array_new(false, false, sizeof(struct wait_blame));
    if (run->join) {
        list_waits(profile, run->join);
        blame_stretches(profile, run->join);
    }
    if (run->is_summed) {
        estimates_blame(profile);
        for (guint i = 0; i < profile->constructs.rows->len; i++)
            blame_few_iterations(profile->constructs.rows->pdata[i]);
    } else if (run->join) {
        blame_tiny_tasks(profile->constructs.rows, lost_to_tiny_tasks(profile, run->join));
        blame_holders(profile, run->join);
    }
    blame_serial_code(profile);
    for (guint i = 0; i < profile->constructs.rows->len; i++)
        blame_hidden_costs(profile->constructs.rows->pdata[i]);
}
