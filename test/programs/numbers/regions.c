// Parallel regions, leagues and threads whose times are known.
#include "stopwatch.h"

#include <pthread.h>

static atomic_int visits;

static void serial_after(void)
{
    for (int round = 0; round < 2; round++) {
        long long since = now_ns();
#pragma omp parallel num_threads(2) // @brief
        visits++;
        report_since("region", since);
        nap("serial", NAP_MS);
    }
}

static void shrinking(void)
{
    long long since = now_ns();
#pragma omp parallel num_threads(4) // @wide
    visits++;
    report_since("wide", since);
#pragma omp parallel num_threads(2) // @narrow
    nap("narrow", NAP_MS);
#pragma omp parallel num_threads(4) // @wide_again
    visits++;
}

// The compiler starts the runtime on entry to a function that holds a directive.
__attribute__((noinline)) static void first_region(void)
{
#pragma omp parallel num_threads(2)
    nap("inside", NAP_MS);
}

static void late_start(void)
{
    nap("before", 2 * NAP_MS);
    first_region();
}

static void uneven(void)
{
    long long since = now_ns();
#pragma omp parallel num_threads(2) // @uneven
    if (omp_get_thread_num() == 0)
        nap("quick", NAP_MS);
    else
        nap("slow", 3 * NAP_MS);
    report_since("region", since);
}

static void growing(void)
{
    for (long round = 0; round < 3; round++) {
        long long since = now_ns();
#pragma omp parallel num_threads(2) // @growing
        doze(round * round * NAP_MS / 2);
        report_since("region", since);
    }
}

static void nested(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2) // @outer
    for (int round = 0; round < 4; round++) {
#pragma omp parallel num_threads(3) // @inner
        {
            nap("inner", NAP_MS / 4);
#pragma omp barrier                 // @inner_barrier
#pragma omp parallel num_threads(2) // @inactive
            visits++;
            visits++;
        }
    }
}

static void league(int size)
{
    for (int round = 0; round < 2; round++) {
#pragma omp teams num_teams(size) thread_limit(2) // @league
        {
#pragma omp parallel num_threads(2) // @in_league
            {
                nap("member", NAP_MS / 2);
#pragma omp task // @league_task
                visits++;
                visits++;
            }
#pragma omp distribute // @distribute
            for (int i = 0; i < 6; i++)
                visits++;
        }
    }
    nap("serial", NAP_MS);
#pragma omp parallel num_threads(2) // @after_league
    visits++;
    visits++;
}

static void one_team(void)
{
    league(1);
}

static void three_teams(void)
{
    league(3);
}

static void *fork_from_native_thread(void *arrived)
{
    for (int round = 0; round < 5; round++) {
#pragma omp parallel num_threads(2) // @native
        {
#pragma omp critical // @native_critical
            visits++;
            nap("native", NAP_MS / 5);
        }
    }
    // A thread that ended early would leave its worker to the next.
    ++*(atomic_int *)arrived;
    await(arrived, 3);
    return NULL;
}

static void native_threads(void)
{
    pthread_t threads[2];
    atomic_int arrived = 0;
    report("procs", omp_get_num_procs());
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, fork_from_native_thread, &arrived);
    fork_from_native_thread(&arrived);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

static void hidden_helpers(void)
{
#pragma omp parallel num_threads(2) // @beside_helpers
    visits++;
    for (int i = 0; i < 3; i++) {
#pragma omp target nowait // @target
        doze(NAP_MS / 2);
    }
#pragma omp taskwait // @target_wait
    visits++;
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"serial_after", serial_after},
        {"shrinking", shrinking},
        {"late_start", late_start},
        {"uneven", uneven},
        {"growing", growing},
        {"nested", nested},
        {"one_team", one_team},
        {"three_teams", three_teams},
        {"native_threads", native_threads},
        {"hidden_helpers", hidden_helpers},
        {0},
    };
    return run_scenario(scenarios, argc, argv);
}
