// libgomp reads its variables as it is loaded, and ignores what it can't parse. libomp reads them
// at the first OpenMP call, by other rules, and aborts at some. So libomp gets an environment of
// its own, and the program's stays as it is.
#include "gomp/fp_modes.h"
#include "gomp/stand_in.h"
#include "support/imports.h"

#include <ctype.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    LARGEST_DEFAULT_STACK = 64 << 20, // libomp follows `ulimit -s` only so far
    MOST_DEFAULTS = 5,
};

#define NUMBER "+([0-9])"
#define POSITIVE "*(0)[1-9]*([0-9])"
#define BINDING "@(master|primary|close|spread)"

// What libgomp accepts, once it is without spaces and plus signs.
static const struct {
    const char *names, *values;
} grammar[] = {
    {"OMP_NUM_THREADS", POSITIVE "*(," POSITIVE ")"},
    {"OMP_@(THREAD_LIMIT|NUM_TEAMS|TEAMS_THREAD_LIMIT)", POSITIVE},
    {"OMP_@(MAX_ACTIVE_LEVELS|MAX_TASK_PRIORITY|DEFAULT_DEVICE)", NUMBER},
    {"OMP_@(DYNAMIC|NESTED|CANCELLATION|DISPLAY_AFFINITY)", "@(true|false)"},
    {"OMP_SCHEDULE", "?(?(non)monotonic:)@(static|dynamic|guided|auto)?(," NUMBER ")"},
    {"?(G)OMP_STACKSIZE", "@(" POSITIVE "[mg]|" POSITIVE "[0-9]?([bk]))"},
    {"OMP_WAIT_POLICY", "@(active|passive)"},
    {"OMP_PROC_BIND", "@(true|false|" BINDING "*(," BINDING "))"},
    {"OMP_PLACES", "@(@(threads|cores|sockets|ll_caches|numa_domains)*|[0-9{!]*)"},
    {"GOMP_CPU_AFFINITY", "[0-9]*"},
};

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

// A space between two numbers stays.
static void tidy(char *value)
{
    char *to = value;
    for (const char *from = value; *from; from++)
        if (!isspace((unsigned char)*from) && *from != '+')
            *to++ = *from;
        else if (to > value && isdigit((unsigned char)to[-1]) && isdigit((unsigned char)from[1]))
            *to++ = ' ';
    *to = '\0';
}

// False if libgomp would ignore the entry.
static bool translate(char *entry)
{
    char *value = strchr(entry, '=');
    bool is_valid = true;
    *value = '\0';
    for (size_t i = 0; i < sizeof grammar / sizeof *grammar; i++)
        if (matches(grammar[i].names, entry)) {
            tidy(value + 1);
            is_valid = matches(grammar[i].values, value + 1);
        }
    *value = '=';
    return is_valid;
}

// The entry that matches, or else the list's end.
static char **find(char **list, const char *pattern)
{
    while (*list && !matches(pattern, *list))
        list++;
    return list;
}

static void add_unless(char **list, const char *pattern, const char *entry)
{
    char **place = find(list, pattern);
    *place = *place ? *place : (char *)entry;
}

static void add_defaults(char **list)
{
    add_unless(list, "OMP_SCHEDULE=*", "OMP_SCHEDULE=dynamic,1");
    // Not one thread for each CPU at most.
    add_unless(list, "KMP_TEAMS_THREAD_LIMIT=*", "KMP_TEAMS_THREAD_LIMIT=32768");
    // Each thread keeps the rounding and the flush to zero that it has set.
    add_unless(list, "KMP_INHERIT_FP_CONTROL=*", "KMP_INHERIT_FP_CONTROL=false");

    // Where the binding is left to the runtime, libomp would spread the threads.
    char **binding = find(list, "OMP_PROC_BIND=*");
    if ((*binding ? matches("*=true", *binding) : *find(list, "OMP_PLACES=*") != NULL) &&
        !*find(list, "GOMP_CPU_AFFINITY=*"))
        *binding = (char *)"OMP_PROC_BIND=close";

    static char size[64];
    struct rlimit stack;
    if (getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur != RLIM_INFINITY &&
        stack.rlim_cur > LARGEST_DEFAULT_STACK) {
        snprintf(size, sizeof size, "OMP_STACKSIZE=%juB", (uintmax_t)stack.rlim_cur);
        add_unless(list, "@(O|GO|K)MP_STACKSIZE=*", size);
    }
}

static void give_environment(void)
{
    static char **own;
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **next = own = (char **)calloc(count + MOST_DEFAULTS + 1, sizeof *own);
    if (!own)
        return;
    for (size_t i = 0; i < count; i++) {
        char *entry = matches("@(O|GO|K|LIBO)MP_*=*", environ[i]) ? strdup(environ[i]) : NULL;
        if (entry && translate(entry))
            *next++ = entry;
        else
            free(entry);
    }
    add_defaults(own);
    imports_redirect((const struct redirection[]){{"environ", (void *)&environ, (void *)&own}, {0}},
                     ONLY_THAT_OBJECT, CODE(__kmpc_global_thread_num));
}

static const struct link_map *object_of(const void *code)
{
    struct link_map *object = NULL;
    dladdr1(code, &(Dl_info){0}, (void **)&object, RTLD_DL_LINKMAP);
    return object;
}

// If libomp was loaded before libgomp, as by a clang build, its rules hold without the tool too.
// Any call to it would start it now, also in a program that never uses OpenMP.
__attribute__((constructor)) static void keep_rules_of_libgomp(void)
{
    const struct link_map *runtime = object_of(CODE(__kmpc_global_thread_num));
    for (const struct link_map *at = object_of(CODE(give_environment)); at; at = at->l_next)
        if (at == runtime) {
            give_environment();
            fp_modes_inherit();
        }
}
