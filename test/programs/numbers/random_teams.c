// A seeded tangle of regions, worksharing, locks and cancellation. All of a team take the same way.
#include "tangle.h"

enum {
    ROUNDS = 100,
    DEPTH = 3,
    ITERATIONS = 5,
};

static atomic_int forks, criticals, barriers, tasks, sink;
static omp_lock_t lock;
static omp_nest_lock_t nest_lock;

static void step_together(unsigned seed, int depth);
static void step_alone(unsigned seed, int depth);

static void fork_team(unsigned seed, int depth)
{
    forks++;
#pragma omp parallel num_threads(1 + seed / 256 % 3) if (seed / 1024 % 8)
    step_together(seed, depth);
}

static void fork_and_cancel(unsigned seed, int depth)
{
    forks++;
#pragma omp parallel num_threads(2)
    {
        step_alone(seed, depth);
#pragma omp cancel parallel if (omp_get_thread_num() == (int)(seed / 256 % 3))
#pragma omp for
        for (int i = 0; i < ITERATIONS; i++)
            sink++;
    }
}

static void fork_and_reduce(unsigned seed, int depth)
{
    int sum = 0;
    forks++;
#pragma omp parallel for num_threads(seed & 256 ? 5 : 2) reduction(+ : sum)
    for (int i = 0; i < ITERATIONS; i++)
        sum += depth;
    sink += sum;
}

static void take_locks(unsigned seed, int depth)
{
#pragma omp critical
    criticals++;
    omp_set_nest_lock(&nest_lock);
    if (omp_test_nest_lock(&nest_lock))
        omp_unset_nest_lock(&nest_lock);
    int has_lock = omp_test_lock(&lock);
    omp_unset_nest_lock(&nest_lock);
    if (has_lock)
        omp_unset_lock(&lock);
    sink += (int)seed + depth;
}

static void spawn(unsigned seed, int depth)
{
    tasks++;
#pragma omp task if (seed & 256)
    step_alone(seed, depth);
    if (seed & 512) {
#pragma omp taskwait
    }
}

static void step_alone(unsigned seed, int depth)
{
    static void (*const ways[])(unsigned, int) = {fork_team,  fork_team, fork_and_cancel,
                                                  take_locks, spawn,     fork_and_reduce};
    unsigned number = (unsigned)rand_r(&seed);
    if (depth > 0)
        ways[number % (sizeof ways / sizeof *ways)](number, depth - 1);
}

static void static_loop(unsigned seed, int depth)
{
#pragma omp for schedule(static, 2) nowait
    for (unsigned i = 0; i < seed / 256 % ITERATIONS; i++)
        step_alone(seed + i, depth);
}

static void ordered_loop(unsigned seed, int depth)
{
#pragma omp for schedule(dynamic) ordered
    for (unsigned i = 0; i < ITERATIONS; i++) {
#pragma omp ordered
        sink += (int)seed + depth;
    }
}

static void cancelled_loop(unsigned seed, int depth)
{
#pragma omp for schedule(static)
    for (unsigned i = 0; i < ITERATIONS; i++) {
        step_alone(seed + i, depth / 2);
#pragma omp cancel for if (i == seed / 256 % 8)
    }
}

static void sections(unsigned seed, int depth)
{
#pragma omp sections
    {
#pragma omp section
        step_alone(seed, depth);
#pragma omp section
        step_alone(seed + 1, depth);
    }
}

static void single(unsigned seed, int depth)
{
#pragma omp single
    step_alone(seed, depth);
#pragma omp single nowait
    step_alone(seed + 1, depth);
}

static void masked(unsigned seed, int depth)
{
#pragma omp masked
    step_alone(seed, depth);
}

static void barrier(unsigned seed, int depth)
{
    step_alone(seed + (unsigned)omp_get_thread_num(), depth);
    barriers++;
#pragma omp barrier
}

static void step_together(unsigned seed, int depth)
{
    static void (*const ways[])(unsigned, int) = {
        static_loop, ordered_loop, cancelled_loop, sections, single, masked, barrier};
    for (int i = 0; i < 3; i++) {
        unsigned number = (unsigned)rand_r(&seed);
        ways[number % (sizeof ways / sizeof *ways)](number, depth);
    }
}

static void tangle(void)
{
    omp_set_max_active_levels(2);
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest_lock);
    for (unsigned round = 0; round < ROUNDS; round++)
        step_alone(given_seed() * ROUNDS + round, DEPTH);
    report("parallel", forks);
    report("critical", criticals);
    report("barrier", barriers);
    report("task", tasks);
}

int main(int argc, char **argv)
{
    return run_tangle(tangle, argc, argv);
}
