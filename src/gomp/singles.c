// For GCC's `single copyprivate`, libomp reports only the barriers. For clang's, it reports all.
#include "gomp/stand_in.h"

int __kmpc_single(const struct ident *place, int thread);
void __kmpc_end_single(const struct ident *place, int thread);
void __kmpc_copyprivate(const struct ident *place, int thread, size_t size, void *data,
                        void (*copy)(void *to, void *from), int has_executed);

static void copy_pointer(void *to, void *from)
{
    *(void **)to = *(void **)from;
}

// GCC's code copies by itself, and then has a barrier of its own.
static void *share(int thread, void *data, bool has_executed)
{
    __kmpc_copyprivate(&unknown_place, thread, sizeof data, (void *)&data, copy_pointer,
                       has_executed);
    return data;
}

STAND_IN("GOMP_1.0", void *, GOMP_single_copy_start, (void))
{
    int thread = __kmpc_global_thread_num(&unknown_place);
    return __kmpc_single(&unknown_place, thread) ? NULL : share(thread, NULL, false);
}

STAND_IN("GOMP_1.0", void, GOMP_single_copy_end, (void *data))
{
    int thread = __kmpc_global_thread_num(&unknown_place);
    __kmpc_end_single(&unknown_place, thread);
    share(thread, data, true);
}
