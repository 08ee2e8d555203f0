#include "command/results/job.h"

#include "command/commands.h"
#include "command/results/job_outputs.h"
#include "command/results/report.h"
#include "command/results/saved_profile.h"
#include "load/abandoned.h"
#include "support/text.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 1000,
    POLL_MS = 20,
};

// Merges take turns. Over NFS only a file that is open for writing can be locked.
static int lock(const char *job)
{
    g_autofree char *path = g_build_filename(job, JOB_ID, NULL);
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (fd >= 0)
        flock(fd, LOCK_EX);
    return fd;
}

static void unlock(int fd)
{
    if (fd >= 0)
        close(fd);
}

// Most runs under the launcher have one process. Once that has ended, the folder is its own.
static bool report_only_process(const char *job, const struct job_process *only, unsigned wanted,
                                FILE *stream)
{
    g_autofree char *results = g_build_filename(job, only->folder, NULL);
    bool is_plain =
        !job_is_busy(job) && recording_is_abandoned(results) && job_become_plain(job, only);
    return report_outputs(is_plain ? job : results, wanted, stream);
}

// The last that is left of several must not replace their results.
static bool has_merged_several(const char *job)
{
    g_autoptr(json_t) earlier = saved_profile_peek(job);
    return number_at(earlier, "processes") > 1;
}

static enum job_outcome merge(const char *job, unsigned wanted, FILE *stream)
{
    signal(SIGXFSZ, SIG_IGN); // as for one process
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) processes = job_list_processes(job, notes);
    if (!processes->len)
        return JOB_EMPTY;
    const struct job_process *first = &g_array_index(processes, struct job_process, 0);
    if (processes->len == 1 && first->rank < 0 && first->has_recording && !notes->len &&
        !has_merged_several(job)) {
        uint32_t places;
        bool is_reported = report_only_process(job, first, wanted, stream);
        if (!job_read_size(job, &places))
            return is_reported ? JOB_REPORTED : JOB_FAILED;
        stream = NULL; // its own summary says more
    }
    unsigned asked_for = 0;
    for (guint i = 0; i < processes->len; i++)
        asked_for |= g_array_index(processes, struct job_process, i).outputs;
    return job_outputs_write(job, processes, notes, wanted ? wanted : asked_for, stream)
               ? JOB_REPORTED
               : JOB_FAILED;
}

// A rank that has taken no place may be late, or may never use OpenMP. If one does come, the task
// is its own; if it comes after the wait, it merges again.
static bool is_last(const char *job)
{
    if (job_is_busy(job))
        return false;
    uint32_t expected, places = job_count_places(job);
    job_read_size(job, &expected);
    for (int waited = 0; (!expected || places < expected) && waited < PATIENCE_MS;
         waited += POLL_MS) {
        g_usleep(POLL_MS * 1000);
        if (job_count_places(job) != places)
            return false;
    }
    return !job_is_busy(job);
}

enum job_outcome job_leave(const char *job, const char *name, uint32_t pid, FILE *stream)
{
    job_mark_unmerged(job);
    job_leave_place(job, name, pid);
    if (!is_last(job))
        return JOB_LEFT_TO_OTHERS;
    int fd = lock(job);
    enum job_outcome outcome = job_take_merge(job) ? merge(job, 0, stream) : JOB_LEFT_TO_OTHERS;
    unlock(fd);
    return outcome;
}

bool job_report(const char *job, unsigned wanted, FILE *stream)
{
    int fd = lock(job);
    enum job_outcome outcome = merge(job, wanted, stream);
    unlock(fd);
    if (outcome == JOB_EMPTY)
        print_error("'%s' has no readable recording: no process of its job has used OpenMP yet, "
                    "or the recordings were removed",
                    job);
    return outcome == JOB_REPORTED;
}

// The library runs it as a process of a job ends.
int command_finish(int argc, char **argv)
{
    uint32_t places;
    if (argc != 3) {
        print_error("finish is for libtool.so; see `ompscope report --help`");
        return EXIT_USAGE;
    }
    const char *job = argv[1], *results = argv[2];
    // On a host that doesn't share the launcher's folder, the process is on its own.
    if (!job_read_size(job, &places))
        return report_folder(results, stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
    report_member(results, 0);
    return job_leave(job, basename(results), recording_pid(results), stdout) == JOB_FAILED;
}
