// Constructs at which libomp can abort with a message that names neither them nor the tool.
#include "gomp/aborts.h"
#include "gomp/differences.h"
#include "gomp/stand_in.h"

int omp_get_num_threads(void);

static void check_scratch(void **scratch, const char *call)
{
    if (scratch)
        announce(SCRATCH_MEMORY, call);
}

// libomp never finishes a doacross loop over unsigned counters.
void check_doacross(unsigned depth, const ull *counts, bool is_unsigned, const char *call)
{
    static _Thread_local bool is_unfinished;
    if (omp_get_num_threads() == 1)
        return;
    for (unsigned i = 0; i < depth; i++)
        if (!counts[i])
            announce(EMPTY_DOACROSS, call);
    if (is_unfinished)
        announce(REPEATED_DOACROSS, call);
    is_unfinished |= is_unsigned;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CHECKED(version, type, name, parameters, arguments, check)                                 \
    type name parameters;                                                                          \
    STAND_IN(version, type, name, parameters)                                                      \
    {                                                                                              \
        check;                                                                                     \
        return name arguments;                                                                     \
    }
// NOLINTEND(bugprone-macro-parentheses)

#define LOOP(name)                                                                                 \
    CHECKED("GOMP_5.0", bool, name,                                                                \
            (long start, long end, long step, long kind, long chunk, long *from, long *to,         \
             uintptr_t *reductions, void **scratch),                                               \
            (start, end, step, kind, chunk, from, to, reductions, scratch),                        \
            check_scratch(scratch, #name))

// The signed forms pass their arguments as the unsigned ones do.
#define DOACROSS_CHUNKED(name, is_unsigned)                                                        \
    CHECKED("GOMP_4.5", bool, name, (unsigned depth, ull *counts, ull chunk, ull *from, ull *to),  \
            (depth, counts, chunk, from, to), check_doacross(depth, counts, is_unsigned, #name))

#define DOACROSS_BY_SETTING(name, is_unsigned)                                                     \
    CHECKED("GOMP_4.5", bool, name, (unsigned depth, ull *counts, ull *from, ull *to),             \
            (depth, counts, from, to), check_doacross(depth, counts, is_unsigned, #name))

#define DOACROSS_GENERAL(name, is_unsigned)                                                        \
    CHECKED("GOMP_5.0", bool, name,                                                                \
            (unsigned depth, ull *counts, long kind, ull chunk, ull *from, ull *to,                \
             uintptr_t *reductions, void **scratch),                                               \
            (depth, counts, kind, chunk, from, to, reductions, scratch),                           \
            (check_scratch(scratch, #name), check_doacross(depth, counts, is_unsigned, #name)))

LOOP(GOMP_loop_start)
LOOP(GOMP_loop_ordered_start)
DOACROSS_CHUNKED(GOMP_loop_doacross_dynamic_start, false)
DOACROSS_CHUNKED(GOMP_loop_doacross_guided_start, false)
DOACROSS_CHUNKED(GOMP_loop_ull_doacross_static_start, true)
DOACROSS_CHUNKED(GOMP_loop_ull_doacross_dynamic_start, true)
DOACROSS_CHUNKED(GOMP_loop_ull_doacross_guided_start, true)
DOACROSS_BY_SETTING(GOMP_loop_doacross_runtime_start, false)
DOACROSS_BY_SETTING(GOMP_loop_ull_doacross_runtime_start, true)
DOACROSS_GENERAL(GOMP_loop_doacross_start, false)
DOACROSS_GENERAL(GOMP_loop_ull_doacross_start, true)
CHECKED("GOMP_5.0", unsigned, GOMP_sections2_start,
        (unsigned count, uintptr_t *reductions, void **scratch), (count, reductions, scratch),
        check_scratch(scratch, "GOMP_sections2_start"))
