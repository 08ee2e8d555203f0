// A seeded tangle of every kind of task and wait. libomp deadlocks on it, tool or not, unless
// KMP_TASK_STEALING_CONSTRAINT=0.
#include "tangle.h"

#include <ompscope.h>

enum {
    ROUNDS = 24,
    DEPTH = 4,
    MORE_THAN_A_QUEUE_HOLDS = 400,
};

static atomic_int user_regions, criticals;
static int token;

static void branch_out(unsigned seed, int depth);

static void untied(unsigned seed, int depth)
{
#pragma omp task untied
    branch_out(seed, depth);
}

static void tied(unsigned seed, int depth)
{
#pragma omp task if (seed & 256)
    branch_out(seed, depth);
}

static void in_parts(unsigned seed, int depth)
{
#pragma omp task untied
    {
#pragma omp taskyield
        branch_out(seed, depth);
    }
}

static void waiting(unsigned seed, int depth)
{
    untied(seed, depth);
#pragma omp taskwait
}

static void in_user_region(unsigned seed, int depth)
{
    user_regions++;
    ompscope_begin("around");
    branch_out(seed, depth);
#pragma omp taskyield
    ompscope_end();
}

static void locking(unsigned seed, int depth)
{
    tied(seed, depth);
#pragma omp taskyield
#pragma omp critical
    criticals++;
}

static void cancelling(unsigned seed, int depth)
{
#pragma omp taskgroup
    {
#pragma omp task untied
        {
            branch_out(seed, depth);
#pragma omp cancel taskgroup if (seed & 256)
        }
        in_parts(seed + 1, depth);
    }
}

static void depending(unsigned seed, int depth)
{
#pragma omp task untied depend(out : token)
    branch_out(seed, depth);
#pragma omp taskwait depend(in : token)
}

static void looping(unsigned seed, int depth)
{
#pragma omp taskloop untied num_tasks(2)
    // NOLINTNEXTLINE(clang-diagnostic-sign-*,clang-diagnostic-shorten-*): clang's own counter
    for (unsigned i = 0; i < 2; i++)
        branch_out(seed + i, depth);
}

static void branch_out(unsigned seed, int depth)
{
    static void (*const ways[])(unsigned, int) = {untied,     untied,   tied,           in_parts,
                                                  waiting,    locking,  in_user_region, looping,
                                                  cancelling, depending};
    for (int i = 0; depth > 0 && i < 3; i++) {
        unsigned number = (unsigned)rand_r(&seed);
        ways[number % (sizeof ways / sizeof *ways)](number, depth - 1);
    }
}

static void tangle(void)
{
    for (unsigned round = 0; round < ROUNDS; round++)
#pragma omp parallel num_threads(3)
    {
        unsigned seed = (given_seed() * ROUNDS + round) * 3 + (unsigned)omp_get_thread_num();
#pragma omp masked
        for (unsigned i = 0; round % 8 == 1 && i < MORE_THAN_A_QUEUE_HOLDS; i++)
            in_parts(seed + i, 1);
        branch_out(seed, DEPTH);
    }
    report("user", user_regions);
    report("critical", criticals);
}

int main(int argc, char **argv)
{
    return run_tangle(tangle, argc, argv);
}
