#include "capture/membership.h"

#include "capture/results_folder.h"
#include "capture/session.h"
#include "record/job.h"
#include "record/launcher.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char job[RESULTS_MAX], launcher_list[PATH_MAX];
static struct rank rank;
static bool has_rank, is_first;

static bool begin_in_job(void)
{
    char folder[PATH_MAX];
    char *end = folder + snprintf(folder, sizeof folder, "%s/" JOB_PROCESSES, job);
    is_first = mkdir(folder, 0777) == 0 && !has_rank;
    if (has_rank)
        end += sprintf(end, "/" RANK_PREFIX "%u", rank.number);
    if (!has_rank || mkdir(folder, 0777) != 0)
        sprintf(end, "%cpid-%d", has_rank ? '-' : '/', getpid());
    return session_begin(folder);
}

// A script under the launcher can still give a program a folder of its own.
static bool find_launcher(void)
{
    const char *folder = getenv(LAUNCHER_JOB_VARIABLE), *list = getenv(LAUNCHER_LIST_VARIABLE);
    const char *wanted = getenv("OMPSCOPE_DIR");
    if (!folder || !list || !wanted || strcmp(folder, wanted) != 0)
        return false;
    snprintf(job, sizeof job, "%s", folder);
    snprintf(launcher_list, sizeof launcher_list, "%s", list);
    return true;
}

bool membership_begin(const char *wanted)
{
    has_rank = rank_find(&rank);
    if (find_launcher())
        return begin_in_job();
    char folder[RESULTS_MAX];
    if (!*wanted)
        results_folder_name(program_invocation_name, has_rank ? &rank : NULL, folder);
    wanted = *wanted ? wanted : folder;
    if (!has_rank)
        return session_begin(wanted);
    if (results_folder_claim(wanted, &rank, job))
        return begin_in_job();
    session_say_unwritable(wanted);
    return false;
}

bool membership_begin_child(void)
{
    if (*job)
        return begin_in_job();
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/" CHILD_PREFIX "%d", session.results, getpid());
    return session_begin(folder);
}

const char *membership_job(void)
{
    return *job ? job : NULL;
}

bool membership_leaves_report(void)
{
    return is_first && launcher_is_waiting(launcher_list);
}
