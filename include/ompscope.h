/* Names parts of a C or C++ program for ompscope. There is nothing to link, and without the tool a
 * call costs a load and a branch.
 *
 *     ompscope_begin("solve");        {
 *     ...                                 OMPSCOPE_SCOPE("solve");
 *     ompscope_end();                     ...
 *                                     }
 *
 * Regions nest, with each other and with OpenMP's constructs. Define OMPSCOPE_DISABLE to compile
 * them away.
 */
#ifndef OMPSCOPE_H
#define OMPSCOPE_H

#ifdef OMPSCOPE_DISABLE

#define ompscope_begin(name) ((void)sizeof(name))
#define ompscope_end() ((void)0)
#define OMPSCOPE_SCOPE(name) ((void)sizeof(name))

#else

/* A macro, so that the region has the caller's line. The empty asm prevents a tail call. */
#define ompscope_begin(name)                                                                       \
    do {                                                                                           \
        if (ompscope_is_there_()) {                                                                \
            ompscope_tool_.begin((name), (size_t)-1);                                              \
            __asm__ volatile("");                                                                  \
        }                                                                                          \
    } while (0)

/* Ends the innermost region of the calling task. */
#define ompscope_end() ompscope_end_(NULL)

/* A region until the enclosing block is left, in whichever way. */
#define OMPSCOPE_SCOPE(name)                                                                       \
    char OMPSCOPE_NAME_(__COUNTER__) __attribute__((cleanup(ompscope_end_), unused));              \
    ompscope_begin(name)

/* The rest is not for programs to use. */

#include <dlfcn.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define OMPSCOPE_NAME_(number) OMPSCOPE_JOIN_(ompscope_scope_, number)
#define OMPSCOPE_JOIN_(prefix, number) prefix##number

/* A command of omp_control_tool, which has the tool fill in this table. */
#define OMPSCOPE_CONNECT_ 0x6f6d7073
#define OMPSCOPE_TABLE_VERSION_ 1

struct ompscope_table_ {
    void (*begin)(const char *name, size_t longest);
    void (*end)(void);
    /* For a wrapper: the region has the line of its caller. */
    void (*begin_for_caller)(const char *name, size_t longest);
};

enum {
    OMPSCOPE_ABSENT_ = 1,
    OMPSCOPE_CONNECTING_,
    OMPSCOPE_PRESENT_
};
static int ompscope_state_;
static struct ompscope_table_ ompscope_tool_;

static __attribute__((noinline, cold, unused)) void ompscope_connect_(void)
{
    struct ompscope_table_ table = {NULL, NULL, NULL};
    int (*start_runtime)(void), (*control)(int, int, void *), state = 0;
    void *found[2] = {NULL, NULL};
    if (getenv("OMP_TOOL_LIBRARIES")) {
        found[0] = dlsym(NULL, "omp_get_max_threads");
        found[1] = dlsym(NULL, "omp_control_tool");
    }
    if (found[0] && found[1]) {
        memcpy(&start_runtime, &found[0], sizeof start_runtime);
        memcpy(&control, &found[1], sizeof control);
        start_runtime(); /* until then, libomp answers that there is no tool */
        control(OMPSCOPE_CONNECT_, OMPSCOPE_TABLE_VERSION_, &table);
    }
    if (__atomic_compare_exchange_n(&ompscope_state_, &state, OMPSCOPE_CONNECTING_, 0,
                                    __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) {
        ompscope_tool_ = table;
        __atomic_store_n(&ompscope_state_, table.begin ? OMPSCOPE_PRESENT_ : OMPSCOPE_ABSENT_,
                         __ATOMIC_RELEASE);
    }
    while (__atomic_load_n(&ompscope_state_, __ATOMIC_ACQUIRE) == OMPSCOPE_CONNECTING_)
        ;
}

static __inline__ int ompscope_is_there_(void)
{
    int state = __atomic_load_n(&ompscope_state_, __ATOMIC_ACQUIRE);
    if (__builtin_expect(state == OMPSCOPE_ABSENT_, 1))
        return 0;
    if (state != OMPSCOPE_PRESENT_)
        ompscope_connect_();
    return ompscope_tool_.begin && ompscope_tool_.end;
}

static __inline__ void ompscope_end_(char *scope)
{
    (void)scope;
    if (ompscope_is_there_())
        ompscope_tool_.end();
}

#endif
#endif
