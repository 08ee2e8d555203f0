// Tasks whose counts and times are known.
#include "stopwatch.h"

#include <pthread.h>

static atomic_int visits, step;

static void in_barriers(void)
{
#pragma omp parallel num_threads(2) // @region
    {
        long long since = now_ns();
#pragma omp task // @before_barrier
        nap("early", NAP_MS);
#pragma omp barrier // @barrier
        report_since("barrier", since);
#pragma omp task // @before_end
        nap("late", NAP_MS);
        visits++;
    }
    visits++;
}

static void suspended(void)
{
#pragma omp parallel num_threads(1)
    {
#pragma omp task // @parent
        {
            nap("parent", NAP_MS);
#pragma omp task if (0) // @undeferred
            nap("child", 2 * NAP_MS);
            visits++;
        }
        visits++;
    }
}

static void waits_for_child(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task depend(out : visits) // @producer
        {
            step++;
            nap("producer", NAP_MS);
        }
        await(&step, 1);
        long long since = now_ns();
#pragma omp taskwait depend(in : visits) // @taskwait_depend
        report_since("depend", since);
#pragma omp taskgroup // @taskgroup
        {
            nap("body", NAP_MS);
#pragma omp task // @grouped
            {
                step++;
                doze(NAP_MS);
            }
            await(&step, 2);
            since = now_ns();
        }
        report_since("group_wait", since);
    }
}

static void dependent_undeferred(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 20; i++) {
#pragma omp task depend(inout : visits) // @link
        visits++;
#pragma omp task depend(in : visits) if (0) // @waiting_link
        visits++;
    }
}

static int fibonacci(int n)
{
    int a, b;
    if (n < 2)
        return n;
#pragma omp task untied shared(a) // @untied_left
    a = fibonacci(n - 1);
#pragma omp task untied shared(b) // @untied_right
    b = fibonacci(n - 2);
#pragma omp taskwait // @untied_wait
    return a + b;
}

static void untied_recursion(void)
{
#pragma omp parallel num_threads(4)
#pragma omp single
    report("fibonacci", fibonacci(16));
}

// Its directives are in the task's own body, so the compiler splits that into parts. A child
// must not yield: it could run its parent's next part, which waits for it.
static void untied_parts(void)
{
#pragma omp parallel num_threads(4)
#pragma omp single
    for (int i = 0; i < 700; i++) { // more than a queue holds
#pragma omp task untied             // @in_parts
        {
#pragma omp taskgroup // @untied_group
            {
#pragma omp task untied // @untied_child
                visits++;
#pragma omp taskyield
            }
#pragma omp task // @tied_child
            visits++;
#pragma omp taskwait // @parts_wait
            visits++;
        }
    }
    report("visits", visits);
}

static void untied_naps(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 2; i++) {
#pragma omp task untied // @napping
        {
            nap("part", NAP_MS / 2);
#pragma omp task if (0) // @between_parts
            nap("between", NAP_MS);
#pragma omp taskyield
            nap("part", NAP_MS / 2);
        }
    }
}

static void *fulfil_later(void *event)
{
    await(&step, 1);
    doze(NAP_MS);
    omp_fulfill_event(*(omp_event_handle_t *)event);
    return NULL;
}

static void detached(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        omp_event_handle_t early, late;
        pthread_t native;
#pragma omp task detach(early) // @fulfils_itself
        omp_fulfill_event(early);
#pragma omp task detach(late) // @detached
        step++;
        pthread_create(&native, NULL, fulfil_later, &late);
        long long since = now_ns();
#pragma omp taskwait // @detached_wait
        report_since("waited", since);
        pthread_join(native, NULL);
    }
}

static void cancelled(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp taskgroup // @cancelled_group
        {
#pragma omp task // @cancelling
            {
#pragma omp cancel taskgroup // @cancel
            }
#pragma omp taskwait
            for (int i = 0; i < 10; i++) {
#pragma omp task // @discarded
                nap("discarded", NAP_MS);
#pragma omp task untied // @discarded_untied
                nap("discarded", NAP_MS);
            }
        }
#pragma omp task // @survivor
        nap("survivor", NAP_MS);
        visits++;
    }
}

// The compiler's own code for a taskloop converts its counter.
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
static void taskloops(void)
{
#pragma omp parallel num_threads(4)
#pragma omp single
    {
#pragma omp taskloop num_tasks(4) // @few
        for (int i = 0; i < 4; i++)
            nap("few", NAP_MS / 2);
#pragma omp taskloop grainsize(1) // @thousands
        for (int i = 0; i < 5000; i++)
            visits++;
#pragma omp taskloop num_tasks(3) nogroup // @outer_loop
        for (int i = 0; i < 3; i++) {
#pragma omp taskloop grainsize(1) // @inner_loop
            for (int j = 0; j < 200; j++)
                visits++;
            visits++;
        }
        visits++;
    }
}

static void outside_regions(void)
{
#pragma omp task // @orphan
    nap("orphan", NAP_MS);
#pragma omp taskwait
#pragma omp task // @forking
    {
#pragma omp parallel num_threads(2) // @in_task
        {
#pragma omp task // @innermost
            visits++;
            visits++;
        }
        visits++;
    }
    visits++;
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"in_barriers", in_barriers},
        {"suspended", suspended},
        {"waits_for_child", waits_for_child},
        {"dependent_undeferred", dependent_undeferred},
        {"untied_recursion", untied_recursion},
        {"untied_parts", untied_parts},
        {"untied_naps", untied_naps},
        {"detached", detached},
        {"cancelled", cancelled},
        {"taskloops", taskloops},
        {"outside_regions", outside_regions},
        {0},
    };
    return run_scenario(scenarios, argc, argv);
}
