#include "analysis/efficiency.h"

#include "support/order.h"

static const char *type_name(const struct progress *thread)
{
    return thread->is_helper                       ? "helper"
           : thread->thread_type == THREAD_INITIAL ? "initial"
           : thread->thread_type == THREAD_WORKER  ? "worker"
                                                   : "other";
}

static bool any_uses_openmp(const struct run *run)
{
    for (size_t i = 0; i < run->thread_count; i++)
        if (replay_has_constructs(run->threads[i].replay))
            return true;
    return false;
}

// libomp starts a league's workers in advance, for regions that may never come. It also calls any
// thread initial that so much as names a user region, or sets the number of threads for another.
static bool is_counted(const struct run *run, const struct thread_run *one)
{
    const struct progress *thread = &one->replay->is;
    bool is_initial =
        thread->thread_type == THREAD_INITIAL &&
        (replay_has_constructs(one->replay) || ((thread->is_main || one->replay->thread == 0) &&
                                                (!one->is_whole || !any_uses_openmp(run))));
    return !thread->is_helper && (is_initial || thread->joined_a_team ||
                                  (thread->thread_type == THREAD_WORKER && !one->is_whole));
}

struct thread_time thread_time_of(const struct run *run, size_t index)
{
    const struct progress *thread = &run->threads[index].replay->is;
    uint64_t wall = moment_ns(&run->timebase, run->end), busy = 0;
    struct thread_time time = {.thread = run->threads[index].number,
                               .type = type_name(thread),
                               .is_counted = is_counted(run, &run->threads[index]),
                               .begin_ns = MIN(wall, moment_ns(&run->timebase, thread->begin)),
                               .end_ns = MIN(wall, moment_ns(&run->timebase, thread->end))};
    for (int activity = ACTIVITY_USEFUL; activity < ACTIVITY_COUNT; activity++)
        time.ns[activity] = duration_ns(&run->timebase, thread->spent[activity]);
    // It runs the program's serial code before the runtime starts, and after that has ended.
    if (thread->is_main) {
        uint64_t end_ns = run->threads[index].is_whole ? wall : time.end_ns;
        time.start_up_ns = MIN(time.begin_ns, run_start_up_ns(run, index));
        time.ns[ACTIVITY_TOOL] += time.start_up_ns;
        uint64_t shutdown_ns = run_shutdown_ns(run, index);
        time.ns[ACTIVITY_RUNTIME] += shutdown_ns;
        time.ns[ACTIVITY_USEFUL] +=
            time.begin_ns - time.start_up_ns + (end_ns - time.end_ns - shutdown_ns);
        time.begin_ns = 0;
        time.end_ns = end_ns;
    }
    for (int activity = ACTIVITY_USEFUL; activity < ACTIVITY_COUNT; activity++)
        busy += time.ns[activity] = MIN(time.ns[activity], wall - busy);
    time.ns[ACTIVITY_IDLE] = wall - busy;
    time.imbalance_ns = MIN(duration_ns(&run->timebase, run->threads[index].imbalance),
                            time.ns[ACTIVITY_WAIT] + time.ns[ACTIVITY_RUNTIME]);
    return time;
}

static int compare_times(const void *a, const void *b)
{
    uint64_t one = *(const uint64_t *)a, other = *(const uint64_t *)b;
    return ASCENDING(one, other);
}

uint32_t most_alive(const GArray *times)
{
    g_autoptr(GArray) begins = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) ends = g_array_new(false, false, sizeof(uint64_t));
    for (guint i = 0; i < times->len; i++) {
        g_array_append_val(begins, g_array_index(times, struct thread_time, i).begin_ns);
        g_array_append_val(ends, g_array_index(times, struct thread_time, i).end_ns);
    }
    g_array_sort(begins, compare_times);
    g_array_sort(ends, compare_times);
    uint32_t most = 1;
    for (guint begun = 0, ended = 0; begun < begins->len; begun++) {
        while (ended < begun &&
               g_array_index(ends, uint64_t, ended) < g_array_index(begins, uint64_t, begun))
            ended++;
        most = MAX(most, begun + 1 - ended);
    }
    return most;
}

double efficiency_ratio(double part, double whole)
{
    return whole > 0 ? CLAMP(part / whole, 0, 1) : 1;
}

void efficiency_complete(struct efficiency *result)
{
    result->parallel = result->serial * result->load_balance * result->scheduling;
    result->serial_loss = 1 - result->serial;
    result->imbalance_loss = result->serial * (1 - result->load_balance);
    result->scheduling_loss = result->serial * result->load_balance * (1 - result->scheduling);
}

struct efficiency efficiency_of(const struct run *run)
{
    struct efficiency result = {0};
    g_autoptr(GArray) counted = g_array_new(false, false, sizeof(struct thread_time));
    double wall = (double)moment_ns(&run->timebase, run->end), useful = 0, active = 0, shutdown = 0;
    for (size_t i = 0; i < run->thread_count; i++) {
        struct thread_time time = thread_time_of(run, i);
        if (!time.is_counted)
            continue;
        result.threads++;
        g_array_append_val(counted, time);
        useful += (double)time.ns[ACTIVITY_USEFUL];
        active += wall - (double)time.ns[ACTIVITY_IDLE];
        shutdown += (double)run_shutdown_ns(run, i);
    }
    // The runtime starts a worker only when none is free, so the most that live are the most in
    // use.
    result.most_at_once = most_alive(counted);

    double available = wall * result.most_at_once;
    // While the runtime ends them, the workers wait for it and not for serial code.
    active = MIN(active + shutdown * (result.most_at_once - 1), available);
    useful = MIN(useful, active);
    double balanced = MAX(useful, active - (double)duration_ns(&run->timebase, run->imbalance));
    result.serial = efficiency_ratio(active, available);
    result.load_balance = efficiency_ratio(balanced, active);
    result.scheduling = efficiency_ratio(useful, balanced);
    efficiency_complete(&result);
    return result;
}

struct region_times {
    double work, available, imbalance;
};

static struct region_times joined_times(const struct region_totals *totals)
{
    return (struct region_times){(double)totals->work, (double)(totals->work + totals->stalled),
                                 (double)totals->imbalance};
}

// From each thread's total, which hides imbalance that moves from thread to thread.
static struct region_times summed_times(const struct construct *region)
{
    struct spread spread = construct_spread(region);
    double work = (double)spread.work_ns,
           available = MAX(work, (double)region->duration_total_ns * construct_mean_team(region));
    double imbalance = (double)share_work_ns(&spread.most) * region->shares->len - work;
    return (struct region_times){work, available, MIN(imbalance, available - work)};
}

GHashTable *efficiency_of_regions(const struct run *run, const struct constructs *constructs)
{
    g_autoptr(GHashTable) joined = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (uint32_t i = 0; !run->is_summed && i < run->join->regions.count; i++) {
        const struct region_totals *totals = table_at(&run->join->regions, i);
        struct construct *region = constructs_find(constructs, totals->key);
        struct region_times times = joined_times(totals),
                            *sum = g_hash_table_lookup(joined, region);
        if (!sum)
            g_hash_table_insert(joined, region, sum = g_new0(struct region_times, 1));
        *sum = (struct region_times){sum->work + times.work, sum->available + times.available,
                                     sum->imbalance + times.imbalance};
    }
    GHashTable *efficiencies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < constructs->rows->len; i++) {
        struct construct *region = constructs->rows->pdata[i];
        if (!(region->gives & GIVES_TEAM_SIZE))
            continue;
        const struct region_times *exact = g_hash_table_lookup(joined, region);
        struct region_times times = exact ? *exact : summed_times(region);
        double balanced = times.available - times.imbalance;
        struct region_efficiency efficiency = {efficiency_ratio(times.work, times.available),
                                               efficiency_ratio(balanced, times.available),
                                               efficiency_ratio(times.work, balanced)};
        g_hash_table_insert(efficiencies, region, g_memdup2(&efficiency, sizeof efficiency));
    }
    return efficiencies;
}
