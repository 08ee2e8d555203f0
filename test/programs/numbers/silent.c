// Untied tasks whose last part ends without an event. That happens when the thread that queued the
// part has not yet returned from doing so. Link with --wrap=__kmpc_omp_task, which holds it there.
// A task with a dependence is first queued by another call, and so keeps its own line.
#include "stopwatch.h"

#include <ompscope.h>

enum {
    AFTER_MS = 20,
    DEEPEST = 2,
};

static atomic_int asked, queued, started, released;
static _Thread_local int is_to_be_held;

int real_queue(void *place, int thread, void *task) __asm__("__real___kmpc_omp_task");
int held_queue(void *place, int thread, void *task) __asm__("__wrap___kmpc_omp_task");

int held_queue(void *place, int thread, void *task)
{
    int result = real_queue(place, thread, task);
    if (is_to_be_held) {
        is_to_be_held = 0;
        queued++;
        await(&released, 1);
    }
    return result;
}

// Runs the last parts of `depth` tasks, each inside the one before.
static __attribute__((noinline)) void run_last_parts(int depth)
{
    if (asked == depth)
        return;
    int number = ++asked;
    await(&queued, number);
    while (started < number) {
#pragma omp taskyield
    }
}

static void queue_last_part(int depth)
{
    await(&asked, omp_get_thread_num());
    is_to_be_held = 1;
#pragma omp task untied depend(in : depth) // @silent
    {
        started++;
        run_last_parts(depth);
    }
    while (is_to_be_held) {
#pragma omp taskyield
    }
}

static int depth;

static __attribute__((noinline)) void leave_silently(void)
{
    run_last_parts(depth);
    nap("after", AFTER_MS);
}

static void user_end(void)
{
    ompscope_begin("around"); // @user_end
    leave_silently();
    ompscope_end();
}

static void user_begin(void)
{
    run_last_parts(depth);
    ompscope_begin("after"); // @user_begin
#pragma omp task if (0)
    doze(0);
    nap("after", AFTER_MS);
    ompscope_end();
}

static void lock_end(void)
{
#pragma omp critical // @lock_end
    leave_silently();
}

static void lock_begin(void)
{
    run_last_parts(depth);
#pragma omp critical // @lock_begin
    {
#pragma omp task if (0)
        doze(0);
        nap("after", AFTER_MS);
    }
}

static void masked_end(void)
{
#pragma omp masked // @masked_end
    leave_silently();
}

static void tied_end(void)
{
#pragma omp task if (0) // @tied_end
    leave_silently();
}

static void untied_end(void)
{
#pragma omp task untied depend(in : depth) // @untied_end
    leave_silently();
#pragma omp taskwait
}

static void flush(void)
{
    leave_silently();
#pragma omp flush
}

static void region_end(void)
{
    leave_silently();
}

// The part and its region end in a pause, but its thread has no event until after the restart.
static void in_pause(void)
{
    omp_get_max_threads(); // until then, libomp answers that there is no tool
    omp_control_tool(omp_control_tool_pause, 0, NULL);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        queue_last_part(1);
    } else {
        run_last_parts(1);
        released = 1;
    }
    omp_control_tool(omp_control_tool_start, 0, NULL);
}

static const struct scenario scenarios[] = {
    {"user_end", user_end},     {"user_begin", user_begin},
    {"lock_end", lock_end},     {"lock_begin", lock_begin},
    {"masked_end", masked_end}, {"tied_end", tied_end},
    {"untied_end", untied_end}, {"flush", flush},
    {"region_end", region_end}, {NULL, NULL},
};

int main(int argc, char **argv)
{
    if (argc == 1) {
        in_pause();
        return 0;
    }
    int status = 0;
    for (depth = 1; depth <= DEEPEST; depth++) {
        asked = queued = started = released = 0;
#pragma omp parallel num_threads(depth + 1)
        if (omp_get_thread_num() == 0) {
            status = run_scenario(scenarios, argc, argv);
            released = 1;
        } else {
            queue_last_part(depth);
        }
    }
    return status;
}
