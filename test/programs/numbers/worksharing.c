// Worksharing constructs and barriers whose counts and times are known.
#include "stopwatch.h"

static atomic_int visits;

// The dynamic loop is monotonic because libomp's work stealing, tool or not, now and then aborts on
// what a loop of another schedule has left in its buffers.
static void mixture(void)
{
#pragma omp parallel num_threads(3) // @region
    for (int round = 0; round < 5; round++) {
#pragma omp for schedule(static) // @static
        for (int i = 0; i < 30; i++)
            visits++;
#pragma omp for schedule(monotonic : dynamic, 2) // @dynamic
        for (int i = 0; i < 40; i++)
            visits++;
#pragma omp for schedule(guided) nowait // @guided
        for (int i = 0; i < 50; i++)
            visits++;
#pragma omp for ordered schedule(dynamic) // @ordered_loop
        for (int i = 0; i < 7; i++) {
#pragma omp ordered // @ordered
            visits++;
        }
#pragma omp sections // @sections
        {
#pragma omp section
            visits++;
#pragma omp section
            visits++;
        }
#pragma omp single // @single
        {
#pragma omp task depend(out : visits) // @task
            visits++;
#pragma omp taskwait // @taskwait
        }
#pragma omp master // @masked
        visits++;
#pragma omp critical // @critical
        visits++;
#pragma omp flush   // @flush
#pragma omp barrier // @barrier
        visits++;
    }
    report("visits", visits);
}

static void one_works(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
        long long since = now_ns();
#pragma omp single // @slow_single
        nap("single", NAP_MS);
        report_since("around_single", since);
#pragma omp master // @slow_masked
        nap("masked", NAP_MS);
        since = now_ns();
#pragma omp barrier // @after_masked
        report_since("barrier", since);
    }
}

static void in_order(void)
{
#pragma omp parallel for ordered schedule(static, 1) num_threads(2)
    for (int i = 0; i < 2; i++) {
        long long since = now_ns();
#pragma omp ordered // @slow_ordered
        {
            report_since("waited", since);
            nap("held", NAP_MS);
        }
    }
}

static void doacross(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp for ordered(2) schedule(static, 1) // @doacross
        for (int i = 0; i < 6; i++)
            for (int j = 0; j < 4; j++) {
#pragma omp ordered depend(sink : i - 1, j)
                visits++;
#pragma omp ordered depend(source)
            }
        visits++;
    }
}

static void reduce(void)
{
    long sum = 0;
#pragma omp parallel num_threads(8) reduction(+ : sum) // @reducing_region
    sum += omp_get_thread_num();
    report("sum", sum);
    nap("serial", NAP_MS);
#pragma omp parallel num_threads(8)
    for (int round = 0; round < 3; round++) {
#pragma omp for reduction(+ : sum) // @reducing_loop
        for (int i = 0; i < 80; i++)
            sum += i;
    }
    report("sum", sum);
}

static void cancel_loop(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(dynamic) // @cancelled_loop
        for (int i = 0; i < 1000; i++) {
            if (i == 3) {
#pragma omp cancel for // @cancel_for
            }
            doze(1);
#pragma omp cancellation point for
        }
        nap("after", NAP_MS);
#pragma omp for schedule(static) // @next_loop
        for (int i = 0; i < 10; i++)
            visits++;
        visits++;
    }
}

static void cancel_region(void)
{
    long long since = now_ns();
#pragma omp parallel num_threads(2) // @cancelled_region
    {
        if (omp_get_thread_num() == 0) {
#pragma omp cancel parallel // @cancel_parallel
        }
#pragma omp barrier
        visits++;
    }
    report_since("region", since);
    nap("serial", NAP_MS);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"mixture", mixture},
        {"one_works", one_works},
        {"in_order", in_order},
        {"doacross", doacross},
        {"reduce", reduce},
        {"cancel_loop", cancel_loop},
        {"cancel_region", cancel_region},
        {0},
    };
    return run_scenario(scenarios, argc, argv);
}
