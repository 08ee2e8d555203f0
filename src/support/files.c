#include "support/files.h"

#include <ftw.h>
#include <stdio.h>

bool file_replace(const char *path, const void *bytes, size_t size, GError **error)
{
    // A new file is not worth waiting for the disk: nothing is lost with it.
    GFileSetContentsFlags flags =
        // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): they are flags
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING;
    return g_file_set_contents_full(path, bytes, (gssize)size, flags, 0666, error);
}

json_t *file_load_json(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? json_load_file(path, 0, NULL) : NULL;
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *walk)
{
    (void)file, (void)type, (void)walk;
    remove(path);
    return 0;
}

void remove_tree(const char *path)
{
    nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

const char *file_error_cause(const GError *error)
{
    const char *cause = g_strrstr(error->message, ": ");
    return cause ? cause + 2 : error->message;
}
