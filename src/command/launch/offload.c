#include "command/launch/offload.h"

#include "command/installed.h"

#include <glib.h>

#define PRELOADED "libompscope-offload.so"

static void extend(const char *variable, const char *item, bool goes_first)
{
    const char *old = g_getenv(variable);
    g_autofree char *value = !old || !*old ? g_strdup(item)
                             : goes_first  ? g_strjoin(":", item, old, NULL)
                                           : g_strjoin(":", old, item, NULL);
    g_setenv(variable, value, true);
}

bool offload_prepare(void)
{
    g_autofree char *path = installed_path(PRELOADED);
    if (!path)
        return false;
    g_autofree char *folder = g_path_get_dirname(path);
    // The loader splits LD_PRELOAD at spaces, but not its search path.
    bool has_space = strchr(path, ' ') != NULL;
    if (has_space)
        extend("LD_LIBRARY_PATH", folder, false);
    extend("LD_PRELOAD", has_space ? PRELOADED : path, false);
    // AddressSanitizer otherwise ends a program in which anything is loaded before it.
    extend("ASAN_OPTIONS", "verify_asan_link_order=0", true);
    return true;
}
