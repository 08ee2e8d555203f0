// Tasks and taskloops, where libomp would run something else than libgomp does.
#include "gomp/stand_in.h"

#include <string.h>

enum {
    HAS_DEPENDENCES = 1 << 3,
    COUNTS_UP = 1 << 8,
    BY_GRAINSIZE = 1 << 9,
    HAS_REDUCTIONS = 1 << 12,
    IS_STRICT = 1 << 14,
};

typedef void task_body(void *data);
typedef void task_copier(void *to, void *from);

void GOMP_task(task_body *body, void *data, task_copier *copy, long size, long alignment,
               bool is_deferrable, unsigned flags, void **dependences);
void GOMP_taskloop_ull(task_body *body, void *data, task_copier *copy, long size, long alignment,
                       unsigned flags, unsigned long tasks, int priority, ull start, ull end,
                       ull step);
void GOMP_taskwait_depend(void **dependences);
int omp_get_num_threads(void);

// libomp would run the body on the data that `copy` takes, not on the data that it makes.
__attribute__((noinline)) static void run_on_copy(task_body *body, void *data, task_copier *copy,
                                                  long size, long alignment, unsigned flags,
                                                  void **dependences)
{
    char room[size + alignment];
    char *copied = room + (-(uintptr_t)room & (uintptr_t)(alignment - 1));
    copy(copied, data);
    GOMP_task(body, copied, NULL, size, alignment, false, flags, dependences);
}

STAND_IN("GOMP_2.0", void, GOMP_task,
         (task_body * body, void *data, task_copier *copy, long size, long alignment,
          bool is_deferrable, unsigned flags, void **dependences))
{
    // An iterator over nothing leaves the rest of the list unset.
    if (flags & HAS_DEPENDENCES && !dependences[0] && !dependences[1])
        flags &= ~(unsigned)HAS_DEPENDENCES;
    // libomp's own wait would use up the return address, and leave the task without one.
    if (flags & HAS_DEPENDENCES && !is_deferrable) {
        GOMP_taskwait_depend(dependences);
        flags &= ~(unsigned)HAS_DEPENDENCES;
    }
    if (copy && !is_deferrable)
        run_on_copy(body, data, copy, size, alignment, flags, dependences);
    else
        GOMP_task(body, data, copy, size, alignment, is_deferrable, flags, dependences);
}

// How the data of a taskloop, and of each of its tasks, begins.
struct head {
    ull bounds[2];
    uintptr_t *reductions; // if it has any
};

// libomp splits a loop wrongly if it is empty, counts down or passes zero, ignores `strict`, and
// lets GCC's copier overwrite a task's bounds. So it gets this as the data of a loop from 0
// upwards, and fill_task() as the copier.
struct taskloop {
    struct head head;
    void *data;
    task_copier *copy;
    size_t size;
    ull start, end, step;
    ull iterations, given_out, strict_grainsize;
};

// libomp makes the tasks in order, before GOMP_taskloop_ull returns.
static void fill_task(void *task, void *pattern)
{
    struct taskloop *loop = pattern;
    ull bounds[2];
    memcpy(bounds, task, sizeof bounds);
    if (loop->copy)
        loop->copy(task, loop->data);
    else
        memcpy(task, loop->data, loop->size);
    ull first = loop->given_out;
    loop->given_out += loop->strict_grainsize ? loop->strict_grainsize : bounds[1] - bounds[0];
    bounds[0] = loop->start + first * loop->step;
    bounds[1] =
        loop->given_out < loop->iterations ? loop->start + loop->given_out * loop->step : loop->end;
    memcpy(task, bounds, sizeof bounds);
}

static void run_taskloop(task_body *body, struct taskloop loop, long alignment, unsigned flags,
                         unsigned long tasks, int priority, bool is_empty)
{
    if (flags & HAS_REDUCTIONS)
        loop.head.reductions = ((struct head *)loop.data)->reductions;
    if (is_empty) {
        if (flags & HAS_REDUCTIONS)
            loop.head.reductions[2] = 0; // tells GCC's code that there are no partial results
        return;
    }
    loop.iterations = flags & COUNTS_UP ? (loop.end - loop.start - 1) / loop.step + 1
                                        : (loop.start - loop.end - 1) / -loop.step + 1;
    if (!tasks) {
        tasks = (unsigned long)omp_get_num_threads();
    } else if (flags & BY_GRAINSIZE && flags & IS_STRICT) {
        loop.strict_grainsize = tasks;
        tasks = (loop.iterations - 1) / tasks + 1;
        flags &= ~(unsigned)BY_GRAINSIZE;
    }
    struct taskloop pattern[loop.size / sizeof loop + 1]; // a task's data is as large as this
    pattern[0] = loop;
    GOMP_taskloop_ull(body, pattern, fill_task, (long)sizeof pattern, alignment, flags | COUNTS_UP,
                      tasks, priority, 0, loop.iterations, 1);
}

#define TASKLOOP(name, counter, counts_up)                                                         \
    STAND_IN("GOMP_4.5", void, name,                                                               \
             (task_body * body, void *data, task_copier *copy, long size, long alignment,          \
              unsigned flags, unsigned long tasks, int priority, counter start, counter end,       \
              counter step))                                                                       \
    {                                                                                              \
        struct taskloop loop = {.data = data,                                                      \
                                .copy = copy,                                                      \
                                .size = (size_t)size,                                              \
                                .start = (ull)start,                                               \
                                .end = (ull)end,                                                   \
                                .step = (ull)step};                                                \
        flags = (counts_up) ? flags | COUNTS_UP : flags & ~(unsigned)COUNTS_UP;                    \
        run_taskloop(body, loop, alignment, flags, tasks, priority,                                \
                     flags &COUNTS_UP ? start >= end : start <= end);                              \
    }

TASKLOOP(GOMP_taskloop, long, step > 0)
TASKLOOP(GOMP_taskloop_ull, ull, (flags & COUNTS_UP) != 0)
