// libomp runs no iteration of a loop that counts down over a pointer or a 64-bit unsigned integer,
// and drops the chunk size of a static schedule in ordered and doacross loops.
#include "gomp/aborts.h"
#include "gomp/differences.h"
#include "gomp/stand_in.h"

// As libomp numbers them.
enum schedule {
    STATIC_CHUNKED = 33,
    STATIC,
    DYNAMIC,
    GUIDED,
    RUNTIME,
    ORDERED = 32, // added to one of those
    MONOTONIC = 1 << 29,
};

void __kmpc_dispatch_init_8u(const struct ident *place, int thread, int schedule, ull first,
                             ull last, long long step, long long chunk);
bool GOMP_loop_ull_dynamic_next(ull *from, ull *to);

// libomp takes the direction from the step's sign.
static void check_step(bool up, ull step, const char *call)
{
    if ((up ? step : -step) > INT64_MAX)
        announce(HUGE_STEP, call);
}

struct doacross_range {
    int64_t first, last, step;
};

void __kmpc_dispatch_init_8(const struct ident *place, int thread, int schedule, int64_t first,
                            int64_t last, int64_t step, int64_t chunk);
void __kmpc_doacross_init(const struct ident *place, int thread, int count,
                          const struct doacross_range *ranges);
bool GOMP_loop_static_next(long *from, long *to);
bool GOMP_loop_ordered_static_start(long, long, long, long, long *, long *);
bool GOMP_loop_doacross_static_start(unsigned, long *, long, long *, long *);

STAND_IN("GOMP_1.0", bool, GOMP_loop_ordered_static_start,
         (long start, long end, long step, long chunk, long *from, long *to))
{
    if (!chunk || (step > 0 ? start >= end : start <= end))
        return GOMP_loop_ordered_static_start(start, end, step, chunk, from, to);
    __kmpc_dispatch_init_8(&unknown_place, __kmpc_global_thread_num(&unknown_place),
                           STATIC_CHUNKED + ORDERED, start, step > 0 ? end - 1 : end + 1, step,
                           chunk);
    return GOMP_loop_static_next(from, to);
}

STAND_IN("GOMP_4.5", bool, GOMP_loop_doacross_static_start,
         (unsigned depth, long *counts, long chunk, long *from, long *to))
{
    check_doacross(depth, (const ull *)counts, false, "GOMP_loop_doacross_static_start");
    if (!chunk || counts[0] <= 0)
        return GOMP_loop_doacross_static_start(depth, counts, chunk, from, to);
    struct doacross_range *ranges = __builtin_alloca(depth * sizeof *ranges);
    for (unsigned i = 0; i < depth; i++)
        ranges[i] = (struct doacross_range){0, counts[i] - 1, 1};
    int thread = __kmpc_global_thread_num(&unknown_place);
    __kmpc_doacross_init(&unknown_place, thread, (int)depth, ranges);
    __kmpc_dispatch_init_8(&unknown_place, thread, STATIC_CHUNKED, 0, counts[0] - 1, 1, chunk);
    return GOMP_loop_static_next(from, to);
}

static bool start_unsigned(bool up, int schedule, ull start, ull end, ull step, ull chunk,
                           ull *from, ull *to)
{
    if (up ? start >= end : start <= end)
        return false;
    if (schedule % ORDERED == STATIC % ORDERED && chunk)
        schedule += STATIC_CHUNKED - STATIC;
    __kmpc_dispatch_init_8u(&unknown_place, __kmpc_global_thread_num(&unknown_place),
                            schedule | MONOTONIC, start, up ? end - 1 : end + 1, (long long)step,
                            (long long)chunk);
    return GOMP_loop_ull_dynamic_next(from, to);
}

#define CHUNKED(version, name, schedule)                                                           \
    bool name(bool, ull, ull, ull, ull, ull *, ull *);                                             \
    STAND_IN(version, bool, name,                                                                  \
             (bool up, ull start, ull end, ull step, ull chunk, ull *from, ull *to))               \
    {                                                                                              \
        check_step(up, step, #name);                                                               \
        return up && !((schedule) == STATIC + ORDERED && chunk)                                    \
                   ? name(up, start, end, step, chunk, from, to)                                   \
                   : start_unsigned(up, schedule, start, end, step, chunk, from, to);              \
    }

#define BY_SETTING(version, name, schedule)                                                        \
    bool name(bool, ull, ull, ull, ull *, ull *);                                                  \
    STAND_IN(version, bool, name, (bool up, ull start, ull end, ull step, ull *from, ull *to))     \
    {                                                                                              \
        check_step(up, step, #name);                                                               \
        return up ? name(up, start, end, step, from, to)                                           \
                  : start_unsigned(up, schedule, start, end, step, 0, from, to);                   \
    }

// With task reductions, which are all that libomp starts when it has nowhere to put a chunk.
#define GENERAL(name, order)                                                                       \
    bool name(bool, ull, ull, ull, long, ull, ull *, ull *, uintptr_t *, void **);                 \
    STAND_IN("GOMP_5.0", bool, name,                                                               \
             (bool up, ull start, ull end, ull step, long kind, ull chunk, ull *from, ull *to,     \
              uintptr_t *reductions, void **scratch))                                              \
    {                                                                                              \
        if (scratch)                                                                               \
            announce(SCRATCH_MEMORY, #name);                                                       \
        if (from)                                                                                  \
            check_step(up, step, #name);                                                           \
        if (up || !from)                                                                           \
            return name(up, start, end, step, kind, chunk, from, to, reductions, scratch);         \
        name(up, start, end, step, kind, chunk, NULL, NULL, reductions, scratch);                  \
        return start_unsigned(up, schedule_of(kind) + (order), start, end, step, chunk, from, to); \
    }

static int schedule_of(long kind)
{
    static const enum schedule by_kind[] = {RUNTIME, STATIC, DYNAMIC, GUIDED};
    return (int)by_kind[kind & 3]; // 4 is by the setting too, and the high bit is a modifier
}

CHUNKED("GOMP_2.0", GOMP_loop_ull_static_start, STATIC)
CHUNKED("GOMP_2.0", GOMP_loop_ull_dynamic_start, DYNAMIC)
CHUNKED("GOMP_2.0", GOMP_loop_ull_guided_start, GUIDED)
CHUNKED("GOMP_4.5", GOMP_loop_ull_nonmonotonic_dynamic_start, DYNAMIC)
CHUNKED("GOMP_4.5", GOMP_loop_ull_nonmonotonic_guided_start, GUIDED)
CHUNKED("GOMP_2.0", GOMP_loop_ull_ordered_static_start, STATIC + ORDERED)
CHUNKED("GOMP_2.0", GOMP_loop_ull_ordered_dynamic_start, DYNAMIC + ORDERED)
CHUNKED("GOMP_2.0", GOMP_loop_ull_ordered_guided_start, GUIDED + ORDERED)
BY_SETTING("GOMP_2.0", GOMP_loop_ull_runtime_start, RUNTIME)
BY_SETTING("GOMP_5.0", GOMP_loop_ull_nonmonotonic_runtime_start, RUNTIME)
BY_SETTING("GOMP_5.0", GOMP_loop_ull_maybe_nonmonotonic_runtime_start, RUNTIME)
BY_SETTING("GOMP_2.0", GOMP_loop_ull_ordered_runtime_start, RUNTIME + ORDERED)
GENERAL(GOMP_loop_ull_start, 0)
GENERAL(GOMP_loop_ull_ordered_start, ORDERED)
