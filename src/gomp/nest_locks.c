// In libgomp a task owns a nest lock, in libomp a thread. GCC's tasks never change threads, so each
// thread notes which of its tasks holds which lock.
#include "gomp/differences.h"
#include "gomp/stand_in.h"

#include <search.h>
#include <stdlib.h>

void omp_set_nest_lock(void *lock);
void omp_unset_nest_lock(void *lock);
int omp_test_nest_lock(void *lock);
int omp_get_level(void);
// An address inside the current task. Weak, as a program may bring a libomp older than 16.
__attribute__((weak)) void **__kmpc_omp_get_target_async_handle_ptr(int thread);

struct hold {
    const void *lock, *task;
    int level; // nested regions of one thread share a task in libomp
    int depth;
};

static _Thread_local void *holds;

static int by_lock(const void *one, const void *other)
{
    uintptr_t a = (uintptr_t)((const struct hold *)one)->lock;
    uintptr_t b = (uintptr_t)((const struct hold *)other)->lock;
    return (a > b) - (a < b);
}

static struct hold *hold_on(const void *lock)
{
    struct hold **found = (struct hold **)tfind(&(struct hold){.lock = lock}, &holds, by_lock);
    return found ? *found : NULL;
}

static const void *current_task(void)
{
    if (!__kmpc_omp_get_target_async_handle_ptr)
        return NULL;
    return (const void *)__kmpc_omp_get_target_async_handle_ptr(__kmpc_global_thread_num(NULL));
}

static bool is_of_another_task(const struct hold *hold)
{
    return hold && (hold->task != current_task() || hold->level != omp_get_level());
}

static void add_hold(const void *lock, const char *call)
{
    struct hold *hold = hold_on(lock);
    if (hold) {
        if (!hold->task || is_of_another_task(hold))
            announce(NEST_LOCK_OWNER, call);
        hold->depth++;
        return;
    }
    hold = malloc(sizeof *hold);
    if (hold)
        *hold = (struct hold){lock, current_task(), omp_get_level(), 1};
    if (!hold || !tsearch(hold, &holds, by_lock)) {
        free(hold);
        announce(NEST_LOCK_OWNER, call);
    }
}

static void drop_hold(const void *lock)
{
    struct hold *hold = hold_on(lock);
    if (hold && --hold->depth == 0) {
        tdelete(hold, &holds, by_lock);
        free(hold);
    }
}

static int try_lock(void *lock)
{
    int depth = is_of_another_task(hold_on(lock)) ? 0 : omp_test_nest_lock(lock);
    if (depth)
        add_hold(lock, "omp_test_nest_lock");
    return depth;
}

#define NEST_LOCK_ROUTINES(set, unset, test)                                                       \
    STAND_IN("OMP_3.0", void, set, (void *lock))                                                   \
    {                                                                                              \
        add_hold(lock, "omp_set_nest_lock");                                                       \
        omp_set_nest_lock(lock);                                                                   \
    }                                                                                              \
    STAND_IN("OMP_3.0", void, unset, (void *lock))                                                 \
    {                                                                                              \
        drop_hold(lock);                                                                           \
        omp_unset_nest_lock(lock);                                                                 \
    }                                                                                              \
    STAND_IN("OMP_3.0", int, test, (void *lock))                                                   \
    {                                                                                              \
        return try_lock(lock);                                                                     \
    }

NEST_LOCK_ROUTINES(omp_set_nest_lock, omp_unset_nest_lock, omp_test_nest_lock)
NEST_LOCK_ROUTINES(omp_set_nest_lock_, omp_unset_nest_lock_, omp_test_nest_lock_)
