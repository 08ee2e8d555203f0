// Locks and critical regions whose waits are known.
#include "stopwatch.h"

static atomic_int step;
static omp_lock_t lock, other;

static void failed_tries(void)
{
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        omp_set_lock(&lock);
        step++;
        await(&step, 2);
        omp_unset_lock(&lock);
        step++;
    } else {
        await(&step, 1);
        for (int try = 0; try < 5; try++) {
            if (try == 4) {
                step++;
                await(&step, 3);
            }
            if (omp_test_lock(&lock)) // @try
                omp_unset_lock(&lock);
            else
                doze(NAP_MS / 4);
        }
    }
    omp_destroy_lock(&lock);
}

static void contended_lock(void)
{
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2) // @lock_region
    {
#pragma omp barrier
        long long since = now_ns();
        omp_set_lock(&lock); // @contended_lock
        report_since("waited", since);
        nap("held", 2 * NAP_MS);
        omp_unset_lock(&lock);
    }
    omp_destroy_lock(&lock);
}

static void contended_critical(void)
{
#pragma omp parallel num_threads(2) // @critical_region
    {
#pragma omp barrier
        long long since = now_ns();
#pragma omp critical // @contended_critical
        {
            report_since("waited", since);
            nap("held", 2 * NAP_MS);
        }
    }
}

static void nest_lock(void)
{
    omp_nest_lock_t nest;
    omp_init_nest_lock(&nest);
#pragma omp parallel num_threads(2)
    {
        long long since = now_ns();
        omp_set_nest_lock(&nest); // @first_level
        report_since("waited", since);
        omp_set_nest_lock(&nest);                   // @second_level
        report("depth", omp_test_nest_lock(&nest)); // @third_level
        omp_unset_nest_lock(&nest);
        omp_unset_nest_lock(&nest);
        nap("held", NAP_MS);
        omp_unset_nest_lock(&nest);
    }
    omp_destroy_nest_lock(&nest);
}

static void hand_over_hand(void)
{
    omp_init_lock(&lock);
    omp_init_lock(&other);
    omp_set_lock(&lock); // @first_hand
    nap("first", NAP_MS);
    omp_set_lock(&other); // @second_hand
    omp_unset_lock(&lock);
    nap("second", 2 * NAP_MS);
    omp_unset_lock(&other);
}

static void busy_locks(void)
{
#pragma omp parallel num_threads(4)
    for (int round = 0; round < 3; round++) {
#pragma omp single
        omp_init_lock(&lock);
        for (int i = 0; i < 200; i++) {
            omp_set_lock(&lock); // @busy_lock
#pragma omp critical(inner)      // @inner_critical
            step++;
            omp_unset_lock(&lock);
#pragma omp critical // @busy_critical
            step++;
        }
#pragma omp barrier
#pragma omp single
        omp_destroy_lock(&lock);
    }
}

// A thread that leaves a critical region can take the address of the initial thread's construct.
static void beside_critical(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
        for (int i = 0; i < 100000; i++)
            if (omp_get_thread_num() == 0) {
#pragma omp task if (0) // @robbed_task
                step++;
#pragma omp taskwait // @robbed_taskwait
            } else {
#pragma omp critical
                step++;
            }
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"failed_tries", failed_tries},
        {"contended_lock", contended_lock},
        {"contended_critical", contended_critical},
        {"nest_lock", nest_lock},
        {"hand_over_hand", hand_over_hand},
        {"busy_locks", busy_locks},
        {"beside_critical", beside_critical},
        {0},
    };
    return run_scenario(scenarios, argc, argv);
}
