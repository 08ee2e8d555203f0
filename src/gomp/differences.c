#include "gomp/differences.h"

#include "capture/say.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>

static const struct {
    const char *use;
    bool aborts;
} differences[DIFFERENCE_COUNT] = {
    [HUGE_STEP] = {"a loop whose step is 2^63 or more", false},
    [SCRATCH_MEMORY] = {"`omp scan` or `lastprivate(conditional:)`", true},
    [EMPTY_DOACROSS] = {"an empty doacross loop", true},
    [REPEATED_DOACROSS] = {"a doacross loop after one over a 64-bit unsigned counter", true},
    [TEAMS_WIDTH] = {"`omp teams`, whose regions may get fewer threads than they ask for", false},
    [NEST_LOCK_OWNER] = {"a nest lock that another task may hold on the same thread", false},
    [THREAD_LOCAL_PAUSE] = {"a pause with `threadprivate` or other thread-local data", false},
    [SPECIAL_ALLOCATOR] = {"an allocator with pool_size, pinned or a special memory space", false},
};

__attribute__((constructor)) static void begin(void)
{
    say_remember_stderr();
}

void announce(enum difference difference, const char *call)
{
    static atomic_bool was_said[DIFFERENCE_COUNT];
    if (atomic_exchange(&was_said[difference], true))
        return;
    int error = errno;
    say("the program uses %s (%s). It is measured on LLVM's libomp, where %s. Build it with clang "
        "or flang.",
        differences[difference].use, call,
        differences[difference].aborts ? "that can abort GCC's code"
                                       : "the result can differ from libgomp's");
    errno = error;
}
