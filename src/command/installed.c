#include "command/installed.h"

#include "support/text.h"

#include <glib.h>

char *installed_path(const char *name)
{
    static const char *const places[] = {".", LIBDIR_FROM_BINDIR, LIBDIR_FROM_BINDIR "/ompscope"};
    g_autofree char *command = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(command ? command : ".");
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *relative = g_build_filename(places[i], name, NULL);
        g_autofree char *path = g_canonicalize_filename(relative, folder);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        if (!strchr(path, ':'))
            return g_steal_pointer(&path);
        print_error("cannot use %s: the loader would split its path at the colon", path);
        return NULL;
    }
    g_autofree char *expected = g_canonicalize_filename(LIBDIR_FROM_BINDIR, folder);
    print_error("%s is missing from %s: install ompscope again", name, expected);
    return NULL;
}
