// omp_control_tool between, inside and across constructs.
#include "../numbers/stopwatch.h"
#include "toggler.h"

#include <ompscope.h>
#include <signal.h>

enum {
    PAUSED_MS = 600,
};

static int control(omp_control_tool_t command)
{
    omp_get_max_threads(); // until then, libomp answers that there is no tool
    return omp_control_tool((int)command, 0, NULL);
}

static omp_lock_t lock;
static atomic_int sink;

static void split(int depth)
{
    if (depth == 0)
        return;
#pragma omp task // @tied
    split(depth - 1);
#pragma omp task untied
    split(depth - 1);
#pragma omp taskwait
}

static void mixture(void)
{
    ompscope_begin("mixture");
#pragma omp for schedule(dynamic) // @mixed_loop
    for (int i = 0; i < 4; i++) {
#pragma omp critical // @mixed_critical
        sink++;
        omp_set_lock(&lock);
        omp_unset_lock(&lock);
        if (omp_test_lock(&lock))
            omp_unset_lock(&lock);
    }
#pragma omp single
#pragma omp taskgroup
    split(2);
    ompscope_end();
}

static void mix(int regions, int rounds)
{
    for (int region = 0; region < regions; region++)
#pragma omp parallel num_threads(2) // @mixed
        for (int round = 0; round < rounds; round++)
            mixture();
}

static void between(void)
{
    mix(3, 1);
    report("paused", control(omp_control_tool_pause));
    report("paused_again", control(omp_control_tool_pause));
    mix(2000, 1);
    nap("pause", PAUSED_MS);
    report("started", control(omp_control_tool_start));
    report("started_again", control(omp_control_tool_start));
    report("unknown", control((omp_control_tool_t)99));
    mix(4, 1);
}

// Thread 1 waits for thread 0 in each measured phase.
static void inside(void)
{
#pragma omp parallel num_threads(2) // @inside
    for (int phase = 0; phase < 3; phase++) {
        if (phase == 1) {
#pragma omp single
            control(omp_control_tool_pause);
            for (int round = 0; round < 1000; round++)
                mixture();
            doze(PAUSED_MS);
#pragma omp barrier
#pragma omp masked
            control(omp_control_tool_start);
        } else {
#pragma omp masked // @uneven
            nap("work", NAP_MS);
        }
#pragma omp barrier
    }
}

// For a run that starts paused.
static void late(void)
{
    doze(PAUSED_MS);
    mix(5, 1);
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2) // @outer
    {
#pragma omp parallel num_threads(2) // @nested
#pragma omp single
#pragma omp task // @early_task
        {
            static atomic_int arrived;
            if (++arrived == 2) {
                doze(PAUSED_MS);
                control(omp_control_tool_start);
                arrived++;
            }
            await(&arrived, 3);
            nap("work", NAP_MS);
        }
    }
}

static void ended(void)
{
    mix(3, 1);
#pragma omp parallel num_threads(2) // @ending
    {
#pragma omp masked
        report("ended", control(omp_control_tool_end));
    }
    report("started", control(omp_control_tool_start));
    mix(5, 1);
    doze(PAUSED_MS);
}

static void flushed(void)
{
    mix(3, 1);
    report("flushed", control(omp_control_tool_flush));
    fflush(stdout);
    raise(SIGKILL);
}

static void killed(void)
{
    mix(3, 1);
    control(omp_control_tool_pause);
    doze(PAUSED_MS);
    control(omp_control_tool_start);
    mix(4, 1);
    control(omp_control_tool_pause);
    doze(PAUSED_MS);
    raise(SIGKILL);
}

// Its tasks can't start before the gate is fulfilled.
static void backlog(void)
{
    static int gate;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        omp_event_handle_t event;
        control(omp_control_tool_pause);
#pragma omp task detach(event) depend(out : gate)
        gate++;
#pragma omp task depend(in : gate) // @backlog_tied
        doze(100);
#pragma omp task depend(in : gate) untied // @backlog_untied
        doze(100);
        control(omp_control_tool_start);
        omp_fulfill_event(event);
    }
}

static void chaos(void)
{
    omp_set_max_active_levels(2);
    start_toggling();
    for (long long since = now_ns(); now_ns() - since < 400000000;) {
        mix(3, 5);
#pragma omp parallel num_threads(2)
        mix(2, 1);
    }
    stop_toggling();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"between", between}, {"inside", inside},   {"late", late},
        {"ended", ended},     {"flushed", flushed}, {"killed", killed},
        {"chaos", chaos},     {"backlog", backlog}, {NULL, NULL},
    };
    omp_init_lock(&lock);
    return run_scenario(scenarios, argc, argv);
}
