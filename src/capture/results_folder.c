#include "capture/results_folder.h"

#include "record/job.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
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
    static const char *const names[] = {"profile.json", "summary.txt", "traces.otf2",
                                        "traces.def",   "traces",      JOB_PROCESSES};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (fstatat(folder, names[i], &(struct stat){0}, AT_SYMLINK_NOFOLLOW) == 0)
            return true;
    return false;
}

// 0, or an errno. Of two runs, only one can make the recording's folder.
static int claim_alone(int folder)
{
    if (holds_results(folder))
        return EEXIST;
    return mkdirat(folder, RECORDING_FOLDER, 0777) == 0 &&
                   mkdirat(folder, PROCESS_FOLDER, 0777) == 0
               ? 0
               : errno;
}

static int claim_for_job(int folder, const struct rank *rank)
{
    bool is_free = !holds_results(folder) &&
                   fstatat(folder, RECORDING_FOLDER, &(struct stat){0}, AT_SYMLINK_NOFOLLOW) != 0;
    int error = is_free ? job_found(folder, rank) : 0;
    return error ? error : job_take_place(folder, rank);
}

static int claim(char *path, const struct rank *rank)
{
    int folder = make_with_parents(path) ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder < 0)
        return errno;
    int error = rank ? claim_for_job(folder, rank) : claim_alone(folder);
    close(folder);
    return error;
}

// The ranks of a job can run different programs, and the first names the folder.
static void agree_on_name(const struct rank *rank, char name[RESULTS_MAX])
{
    enum {
        ATTEMPTS = 200,
        PAUSE_US = 1000,
    };
    if (access(name, F_OK) == 0 || strcmp(rank->job, RANK_UNNAMED_JOB) == 0)
        return;
    int here = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (here < 0)
        return;
    for (int i = 0; i < ATTEMPTS && flock(here, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         i++)
        usleep(PAUSE_US);
    char pattern[sizeof rank->job + 16];
    snprintf(pattern, sizeof pattern, "ompscope-*-%s", rank->job);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) == 0)
        snprintf(name, RESULTS_MAX, "%s", found.gl_pathv[0]);
    else
        mkdir(name, 0777);
    globfree(&found);
    close(here);
}

void results_folder_name(const char *path, const struct rank *rank, char name[RESULTS_MAX])
{
    char program[64], stamp[32];
    snprintf(program, sizeof program, "%s", basename(path));
    for (char *at = program; *at; at++)
        if (!isascii(*at) || !(isalnum(*at) || strchr("._+-", *at)))
            *at = '_';
    struct tm local;
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &local));
    snprintf(name, RESULTS_MAX, "ompscope-%s-%s", program, rank ? rank->job : stamp);
    if (rank)
        agree_on_name(rank, name);
}

bool results_folder_claim(const char *wanted, const struct rank *rank, char claimed[RESULTS_MAX])
{
    char path[PATH_MAX], absolute[PATH_MAX];
    int length = (int)strlen(wanted);
    while (length > 1 && wanted[length - 1] == '/')
        length--;
    snprintf(path, sizeof path, "%.*s", length, wanted);
    int error = length < RESULTS_MAX ? claim(path, rank) : ENAMETOOLONG;

    // "." or ".." with a number would be a hidden name.
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *stem = name[strspn(name, ".")] ? "" : "/ompscope";
    for (unsigned number = 2; error == EEXIST; number++) {
        snprintf(path, sizeof path, "%.*s%s-%u", length, wanted, stem, number);
        error = claim(path, rank);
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
