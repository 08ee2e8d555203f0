#include "capture/results_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool make_with_parents(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777); // the last mkdir names whatever is wrong
        *slash = '/';
    }
    return mkdir(path, 0777) == 0 || errno == EEXIST;
}

static bool holds_results(int folder)
{
    static const char *const names[] = {"profile.json", "summary.txt", "traces.otf2", "traces.def",
                                        "traces"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (fstatat(folder, names[i], &(struct stat){0}, AT_SYMLINK_NOFOLLOW) == 0)
            return true;
    return false;
}

// 0, or an errno. Of two runs, only one can make the recording's folder.
static int claim(char *path)
{
    int folder = make_with_parents(path) ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder < 0)
        return errno;
    int error = holds_results(folder) ? EEXIST : 0;
    if (!error && (mkdirat(folder, RECORDING_FOLDER, 0777) != 0 ||
                   mkdirat(folder, PROCESS_FOLDER, 0777) != 0))
        error = errno;
    close(folder);
    return error;
}

bool results_folder_claim(const char *wanted, char claimed[RESULTS_MAX])
{
    char path[PATH_MAX], absolute[PATH_MAX];
    int length = (int)strlen(wanted);
    while (length > 1 && wanted[length - 1] == '/')
        length--;
    snprintf(path, sizeof path, "%.*s", length, wanted);
    int error = length < RESULTS_MAX ? claim(path) : ENAMETOOLONG;

    // "." or ".." with a number would be a hidden name.
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *stem = name[strspn(name, ".")] ? "" : "/ompscope";
    for (unsigned number = 2; error == EEXIST; number++) {
        snprintf(path, sizeof path, "%.*s%s-%u", length, wanted, stem, number);
        error = claim(path);
    }
    if (!error && !realpath(path, absolute))
        error = errno;
    if (!error && snprintf(claimed, RESULTS_MAX, "%s", absolute) >= RESULTS_MAX)
        error = ENAMETOOLONG;
    errno = error;
    return !error;
}

void results_folder_release(const char *claimed)
{
    int folder = open(claimed, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    unlinkat(folder, PROCESS_FOLDER "/process", 0);
    unlinkat(folder, PROCESS_FOLDER, AT_REMOVEDIR);
    unlinkat(folder, RECORDING_FOLDER, AT_REMOVEDIR);
    close(folder);
}
