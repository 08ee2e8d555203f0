// Routines and teams.
#include "gomp/stand_in.h"

#include "gomp/differences.h"

#include <fnmatch.h>
#include <link.h>
#include <string.h>

const struct ident unknown_place = {.flags = 2, .source = ";unknown;unknown;0;0;;"};

typedef uintptr_t handle; // of an allocator or a memory space
enum {
    PAUSE_SOFT = 1,
    TRAIT_POOL_SIZE = 4,
    TRAIT_PINNED = 7,
};

struct trait {
    int key;
    uintptr_t value;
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
handle omp_init_allocator(handle space, int count, const struct trait *traits);
void omp_destroy_allocator(handle allocator);
handle omp_get_default_allocator(void);
void omp_set_default_allocator(handle allocator);
size_t omp_capture_affinity_(char *buffer, const char *format, size_t size, size_t format_size);
size_t omp_get_affinity_format_(char *buffer, size_t size);
void omp_display_env(int verbose);
int omp_get_device_num(void);
int omp_get_initial_device(void);
int omp_get_level(void);
int omp_get_max_teams(void);
int omp_get_place_num_procs(int place);
void omp_get_place_proc_ids(int place, int *ids);
int omp_get_supported_active_levels(void);
int omp_get_teams_thread_limit(void);
int omp_get_thread_limit(void);
int omp_pause_resource_all(int kind);
void omp_set_num_teams(int teams);
void omp_set_teams_thread_limit(int limit);
void GOMP_teams_reg(void (*body)(void *), void *data, unsigned teams, unsigned thread_limit,
                    unsigned flags);

// The two runtimes count a pool's bytes differently, and offer different kinds of memory.
static handle init_allocator(handle space, int count, const struct trait *traits)
{
    bool is_special = space != 0;
    for (int i = 0; i < count; i++)
        is_special |=
            traits[i].key == TRAIT_POOL_SIZE || (traits[i].key == TRAIT_PINNED && traits[i].value);
    if (is_special)
        announce(SPECIAL_ALLOCATOR, "omp_init_allocator");
    return omp_init_allocator(space, count, traits);
}

// libomp asserts that a Fortran string that is too short ends in a NUL, which it then overwrites.
static char *terminated(char *buffer, size_t size)
{
    if (size)
        buffer[size - 1] = 0;
    return buffer;
}

static int has_own_thread_locals(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    return object->dlpi_tls_modid &&
           fnmatch("@(lib@(c|stdc++|gfortran|gomp|omp|iomp5|tool|ompscope)|gomp-stand-in)[.-]*",
                   basename(object->dlpi_name), FNM_EXTMATCH) != 0;
}

// libgomp has one kind of pause, which ends its threads. A hard one would do that in libomp, but
// also end the measurement, and can crash.
static int pause_device(int device, const char *call)
{
    if (omp_get_level() || device != omp_get_initial_device())
        return -1;
    if (dl_iterate_phdr(has_own_thread_locals, NULL))
        announce(THREAD_LOCAL_PAUSE, call);
    omp_pause_resource_all(PAUSE_SOFT); // fails only if there is nothing to pause
    return 0;
}

// clang-format off
FUNCTION("OMP_5.0.1", void *, omp_alloc, (size_t n, handle a), omp_alloc(n, a))
FUNCTION("OMP_5.0.2", void *, omp_aligned_alloc, (size_t at, size_t n, handle a), omp_aligned_alloc(at, n, a))
FUNCTION("OMP_5.0.2", void *, omp_calloc, (size_t m, size_t n, handle a), omp_calloc(m, n, a))
FUNCTION("OMP_5.0.2", void *, omp_aligned_calloc, (size_t at, size_t m, size_t n, handle a), omp_aligned_calloc(at, m, n, a))
FUNCTION("OMP_5.0.2", void *, omp_realloc, (void *p, size_t n, handle a, handle b), omp_realloc(p, n, a, b))
PROCEDURE("OMP_5.0.1", omp_free, (void *p, handle a), omp_free(p, a))
FUNCTION("OMP_5.0.1", handle, omp_init_allocator, (handle s, int n, const void *t), init_allocator(s, n, t))
FUNCTION("OMP_5.0.1", handle, omp_init_allocator_, (const handle *s, const int *n, const void *t), init_allocator(*s, *n, t))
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

FUNCTION("OMP_5.0", size_t, omp_get_affinity_format_, (char *b, size_t n), omp_get_affinity_format_(terminated(b, n), n))
FUNCTION("OMP_5.0", size_t, omp_capture_affinity_, (char *b, const char *f, size_t n, size_t m), omp_capture_affinity_(terminated(b, n), f, n, m))
FUNCTION("OMP_5.0", int, omp_pause_resource, (int kind, int device), ((void)kind, pause_device(device, "omp_pause_resource")))
FUNCTION("OMP_5.0", int, omp_pause_resource_, (const int *kind, const int *device), ((void)kind, pause_device(*device, "omp_pause_resource")))
FUNCTION("OMP_5.0", int, omp_pause_resource_all, (int kind), ((void)kind, pause_device(omp_get_initial_device(), "omp_pause_resource_all")))
FUNCTION("OMP_5.0", int, omp_pause_resource_all_, (const int *kind), ((void)kind, pause_device(omp_get_initial_device(), "omp_pause_resource_all")))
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
    // libomp gives a team no more threads than the first region would get, whatever it asks for.
    if (thread_limit > 1)
        announce(TEAMS_WIDTH, "GOMP_teams_reg");
    GOMP_teams_reg(body, data, teams, thread_limit, flags);
}
