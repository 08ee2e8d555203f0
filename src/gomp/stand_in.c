// Routines, teams and defaults.
#include "gomp/stand_in.h"

#include "gomp/lent.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

typedef uintptr_t handle; // of an allocator or a memory space
enum {
    PAUSE_SOFT = 1,
    LARGEST_DEFAULT_STACK = 64 << 20, // libomp follows `ulimit -s` only so far
};

// Each is one call to libomp. gfortran's form takes every argument by reference.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FUNCTION(version, type, name, parameters, call)                                            \
    STAND_IN(version, type, name, parameters)                                                      \
    {                                                                                              \
        return call;                                                                               \
    }
#define PROCEDURE(version, name, parameters, call)                                                 \
    STAND_IN(version, void, name, parameters)                                                      \
    {                                                                                              \
        call;                                                                                      \
    }
// NOLINTEND(bugprone-macro-parentheses)

void *omp_alloc(size_t size, handle allocator);
void *omp_aligned_alloc(size_t alignment, size_t size, handle allocator);
void *omp_calloc(size_t count, size_t size, handle allocator);
void *omp_aligned_calloc(size_t alignment, size_t count, size_t size, handle allocator);
void *omp_realloc(void *old, size_t size, handle allocator, handle old_allocator);
void omp_free(void *memory, handle allocator);
handle omp_init_allocator(handle space, int count, const void *traits);
void omp_destroy_allocator(handle allocator);
handle omp_get_default_allocator(void);
void omp_set_default_allocator(handle allocator);
void omp_display_env(int verbose);
int omp_get_device_num(void);
int omp_get_max_teams(void);
int omp_get_place_num_procs(int place);
void omp_get_place_proc_ids(int place, int *ids);
int omp_get_supported_active_levels(void);
int omp_get_teams_thread_limit(void);
int omp_get_thread_limit(void);
int omp_pause_resource(int kind, int device);
int omp_pause_resource_all(int kind);
void omp_set_num_teams(int teams);
void omp_set_teams_thread_limit(int limit);
void GOMP_teams_reg(void (*body)(void *), void *data, unsigned teams, unsigned thread_limit,
                    unsigned flags);

// clang-format off
FUNCTION("OMP_5.0.1", void *, omp_alloc, (size_t n, handle a), omp_alloc(n, a))
FUNCTION("OMP_5.0.2", void *, omp_aligned_alloc, (size_t at, size_t n, handle a), omp_aligned_alloc(at, n, a))
FUNCTION("OMP_5.0.2", void *, omp_calloc, (size_t m, size_t n, handle a), omp_calloc(m, n, a))
FUNCTION("OMP_5.0.2", void *, omp_aligned_calloc, (size_t at, size_t m, size_t n, handle a), omp_aligned_calloc(at, m, n, a))
FUNCTION("OMP_5.0.2", void *, omp_realloc, (void *p, size_t n, handle a, handle b), omp_realloc(p, n, a, b))
PROCEDURE("OMP_5.0.1", omp_free, (void *p, handle a), omp_free(p, a))
FUNCTION("OMP_5.0.1", handle, omp_init_allocator, (handle s, int n, const void *t), omp_init_allocator(s, n, t))
FUNCTION("OMP_5.0.1", handle, omp_init_allocator_, (const handle *s, const int *n, const void *t), omp_init_allocator(*s, *n, t))
PROCEDURE("OMP_5.0.1", omp_destroy_allocator, (handle a), omp_destroy_allocator(a))
PROCEDURE("OMP_5.0.1", omp_destroy_allocator_, (const handle *a), omp_destroy_allocator(*a))
FUNCTION("OMP_5.0.1", handle, omp_get_default_allocator, (void), omp_get_default_allocator())
FUNCTION("OMP_5.0.1", handle, omp_get_default_allocator_, (void), omp_get_default_allocator())
PROCEDURE("OMP_5.0.1", omp_set_default_allocator, (handle a), omp_set_default_allocator(a))
PROCEDURE("OMP_5.0.1", omp_set_default_allocator_, (const handle *a), omp_set_default_allocator(*a))
FUNCTION("OMP_5.0.1", int, omp_get_supported_active_levels, (void), omp_get_supported_active_levels())
FUNCTION("OMP_5.0.1", int, omp_get_supported_active_levels_, (void), omp_get_supported_active_levels())
FUNCTION("OMP_5.0.2", int, omp_get_device_num, (void), omp_get_device_num())
FUNCTION("OMP_5.0.2", int, omp_get_device_num_, (void), omp_get_device_num())
PROCEDURE("OMP_5.1", omp_display_env, (int verbose), omp_display_env(verbose))
PROCEDURE("OMP_5.1", omp_display_env_, (const int *verbose), omp_display_env(*verbose))
FUNCTION("OMP_5.1", int, omp_get_max_teams, (void), omp_get_max_teams())
FUNCTION("OMP_5.1", int, omp_get_max_teams_, (void), omp_get_max_teams())
PROCEDURE("OMP_5.1", omp_set_num_teams, (int n), omp_set_num_teams(n))
PROCEDURE("OMP_5.1", omp_set_num_teams_, (const int *n), omp_set_num_teams(*n))
FUNCTION("OMP_5.1", int, omp_get_teams_thread_limit, (void), omp_get_teams_thread_limit())
FUNCTION("OMP_5.1", int, omp_get_teams_thread_limit_, (void), omp_get_teams_thread_limit())
PROCEDURE("OMP_5.1", omp_set_teams_thread_limit, (int n), omp_set_teams_thread_limit(n))
PROCEDURE("OMP_5.1", omp_set_teams_thread_limit_, (const int *n), omp_set_teams_thread_limit(*n))

// libomp's Fortran forms of these take their arguments by value.
FUNCTION("OMP_4.5", int, omp_get_place_num_procs_, (const int *place), omp_get_place_num_procs(*place))
PROCEDURE("OMP_4.5", omp_get_place_proc_ids_, (const int *place, int *ids), omp_get_place_proc_ids(*place, ids))

// libgomp has one kind of pause. A hard one would end the measurement, and can crash libomp.
FUNCTION("OMP_5.0", int, omp_pause_resource, (int kind, int device), ((void)kind, omp_pause_resource(PAUSE_SOFT, device)))
FUNCTION("OMP_5.0", int, omp_pause_resource_, (const int *kind, const int *device), ((void)kind, omp_pause_resource(PAUSE_SOFT, *device)))
FUNCTION("OMP_5.0", int, omp_pause_resource_all, (int kind), ((void)kind, omp_pause_resource_all(PAUSE_SOFT)))
FUNCTION("OMP_5.0", int, omp_pause_resource_all_, (const int *kind), ((void)kind, omp_pause_resource_all(PAUSE_SOFT)))
// clang-format on

STAND_IN("GOMP_5.0", void, GOMP_teams_reg,
         (void (*body)(void *), void *data, unsigned teams, unsigned thread_limit, unsigned flags))
{
    enum {
        DEFAULT_TEAMS = 3,
    };
    if (!teams && !omp_get_max_teams())
        teams = DEFAULT_TEAMS;
    if (!thread_limit)
        thread_limit = (unsigned)omp_get_teams_thread_limit();
    if (!thread_limit)
        thread_limit = (unsigned)omp_get_thread_limit();
    GOMP_teams_reg(body, data, teams, thread_limit, flags);
}

// libomp reads these at the first OpenMP call. Any other way to set them would start it now.
__attribute__((constructor)) static void keep_defaults(void)
{
    lend_variable("OMP_SCHEDULE", "dynamic,1");
    lend_variable("KMP_TEAMS_THREAD_LIMIT", "32768"); // not one thread for each CPU at most
    struct rlimit stack;
    if (!getenv("GOMP_STACKSIZE") && !getenv("KMP_STACKSIZE") &&
        getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur != RLIM_INFINITY &&
        stack.rlim_cur > LARGEST_DEFAULT_STACK) {
        char size[32];
        snprintf(size, sizeof size, "%juB", (uintmax_t)stack.rlim_cur);
        lend_variable("OMP_STACKSIZE", size);
    }
}
