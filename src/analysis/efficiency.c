#include "analysis/efficiency.h"

static const char *type_name(const struct progress *thread)
{
    return thread->is_helper                       ? "helper"
           : thread->thread_type == THREAD_INITIAL ? "initial"
           : thread->thread_type == THREAD_WORKER  ? "worker"
                                                   : "other";
}

struct thread_time thread_time_of(const struct run *run, size_t index)
{
    const struct progress *thread = &run->threads[index].replay->is;
    uint64_t wall = moment_ns(&run->timebase, run->end), busy = 0;
    struct thread_time time = {.thread = run->threads[index].number,
                               .type = type_name(thread),
                               .is_counted =
                                   !thread->is_helper &&
                                   (thread->thread_type == THREAD_INITIAL ||
                                    thread->thread_type == THREAD_WORKER || thread->joined_a_team),
                               .begin_ns = MIN(wall, moment_ns(&run->timebase, thread->begin)),
                               .end_ns = MIN(wall, moment_ns(&run->timebase, thread->end))};
    for (int activity = ACTIVITY_USEFUL; activity < ACTIVITY_COUNT; activity++)
        time.ns[activity] = duration_ns(&run->timebase, thread->spent[activity]);
    // It runs the program's serial code before the runtime starts, and after that has ended.
    if (thread->is_main) {
        uint64_t end_ns = run->threads[index].is_whole ? wall : time.end_ns;
        time.ns[ACTIVITY_USEFUL] += time.begin_ns + (end_ns - time.end_ns);
        time.begin_ns = 0;
        time.end_ns = end_ns;
    }
    for (int activity = ACTIVITY_USEFUL; activity < ACTIVITY_COUNT; activity++)
        busy += time.ns[activity] = MIN(time.ns[activity], wall - busy);
    time.ns[ACTIVITY_IDLE] = wall - busy;
    return time;
}

static int compare_times(const void *a, const void *b)
{
    uint64_t one = *(const uint64_t *)a, other = *(const uint64_t *)b;
    return (one > other) - (one < other);
}

// The runtime starts a worker only when none is free, so the most that live are the most in use.
static uint32_t most_alive(GArray *begins, GArray *ends)
{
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

static double ratio(double part, double whole)
{
    return whole > 0 ? CLAMP(part / whole, 0, 1) : 1;
}

struct efficiency efficiency_of(const struct run *run)
{
    struct efficiency result = {0};
    g_autoptr(GArray) begins = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) ends = g_array_new(false, false, sizeof(uint64_t));
    double wall = (double)moment_ns(&run->timebase, run->end), useful = 0, active = 0;
    for (size_t i = 0; i < run->thread_count; i++) {
        struct thread_time time = thread_time_of(run, i);
        if (!time.is_counted)
            continue;
        result.threads++;
        g_array_append_val(begins, time.begin_ns);
        g_array_append_val(ends, time.end_ns);
        useful += (double)time.ns[ACTIVITY_USEFUL];
        active += wall - (double)time.ns[ACTIVITY_IDLE];
    }
    result.most_at_once = most_alive(begins, ends);

    double available = wall * result.most_at_once;
    active = MIN(active, available);
    useful = MIN(useful, active);
    double balanced = MAX(useful, active - (double)duration_ns(&run->timebase, run->imbalance));
    result.serial = ratio(active, available);
    result.load_balance = ratio(balanced, active);
    result.scheduling = ratio(useful, balanced);
    result.parallel = result.serial * result.load_balance * result.scheduling;
    result.serial_loss = 1 - result.serial;
    result.imbalance_loss = result.serial * (1 - result.load_balance);
    result.scheduling_loss = result.serial * result.load_balance * (1 - result.scheduling);
    return result;
}
