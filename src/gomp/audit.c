// The launcher's LD_AUDIT library. Whenever the loader is about to open a libgomp, under any name
// and by any search path, it gets the stand-in. So libgomp is never loaded beside libomp, and a
// process that doesn't ask for it loads neither.
#include "capture/say.h"
#include "gomp/needs.h"
#include "gomp/static_tls.h"
#include "record/launcher.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

static char stand_in[PATH_MAX], program[PATH_MAX], runtime[PATH_MAX];
static bool is_starting = true;

__attribute__((constructor)) static void begin(int count, char **arguments, char **environment)
{
    (void)count;
    static_tls_begin(arguments, environment);
    say_remember_stderr();
    Dl_info self;
    if (dladdr(stand_in, &self))
        snprintf(stand_in, sizeof stand_in, "%.*s" GOMP_STAND_IN,
                 (int)(basename(self.dli_fname) - self.dli_fname), self.dli_fname);
    if (!realpath("/proc/self/exe", program))
        snprintf(program, sizeof program, "%s", arguments[0] ? arguments[0] : "");
}

EXPORTED unsigned la_version(unsigned version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

// The parameters are glibc's.

// Only paths are exchanged, not the name that is searched for, by which the loader then matches
// symbol versions. Conda's libgomp.so.1 can be a link to libomp, and stays.
EXPORTED char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    (void)flag;
    const struct link_map *asking = (const struct link_map *)*cookie;
    char target[PATH_MAX];
    if (!strchr(name, '/'))
        return (char *)name;
    if (is_libgomp(name) && realpath(name, target) && is_libgomp(target))
        return stand_in;
    // The program has brought its own copy of LLVM's or Intel's runtime.
    if (*runtime && is_libgomp(asking->l_name) && fnmatch("libomp.so*", basename(name), 0) == 0)
        return runtime;
    return (char *)name;
}

static void refuse_unless_met(const struct link_map *object, const char *path)
{
    struct need need = unmet_need(object);
    if (!need.symbol)
        return;
    say("cannot measure %s: it uses %s (%s). GCC's libgomp can't be measured, and LLVM's libomp "
        "lacks that for GCC's code. Build it with clang or flang.",
        path, need.construct, need.symbol);
    launcher_tell(TOLD_REFUSAL, path);
    _exit(EXIT_CANNOT_RUN);
}

EXPORTED unsigned la_objopen(struct link_map *object, Lmid_t space, uintptr_t *cookie)
{
    (void)space, (void)cookie;
    const char *path = *object->l_name ? object->l_name : program;
    refuse_unless_met(object, path);
    if (is_starting && strchr(object->l_name, '/'))
        static_tls_make_room(path);
    if (fnmatch("lib@(omp|iomp5)[.-]*so*", basename(path), FNM_EXTMATCH) == 0) {
        const char *tool = getenv("OMP_TOOL"), *libraries = getenv("OMP_TOOL_LIBRARIES");
        snprintf(runtime, sizeof runtime, "%s", path);
        if (tool && *tool && strcasecmp(tool, "enabled") != 0)
            launcher_tell(TOLD_TOOLS_OFF, tool);
        else if (!libraries || !strstr(libraries, "libtool.so"))
            launcher_tell(TOLD_OTHER_TOOL, libraries ? libraries : "");
        launcher_tell(TOLD_RUNTIME, path);
    } else if (path == program || fnmatch("?(/usr)/lib*", path, FNM_EXTMATCH) != 0) {
        launcher_tell(TOLD_BINARY, path);
    }
    return 0;
}

EXPORTED void la_activity(uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    is_starting &= flag != LA_ACT_CONSISTENT;
}
