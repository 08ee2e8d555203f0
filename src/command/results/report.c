#include "command/results/report.h"

#include "command/results/job.h"
#include "command/results/outputs.h"
#include "load/abandoned.h"
#include "load/job_folder.h"
#include "support/text.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

static void report_children(const char *results, FILE *stream)
{
    g_autoptr(GDir) entries = g_dir_open(results, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *child = g_build_filename(results, name, NULL);
        if (g_str_has_prefix(name, CHILD_PREFIX) && !g_file_test(child, G_FILE_TEST_IS_SYMLINK))
            report_if_abandoned(child, stream);
    }
}

// A member of a job writes what the job's outputs are made from, and `wanted` as well.
static enum written report_process(const char *results, unsigned wanted, bool is_member,
                                   FILE *stream)
{
    // A write beyond a file size limit then fails like any other.
    signal(SIGXFSZ, SIG_IGN);
    // Reports of one folder take turns, where the file system can tell them to.
    int folder = open(results, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(folder, LOCK_EX);
    g_autoptr(GError) error = NULL;
    struct recording *recording = recording_open(results, &error);
    unsigned outputs = wanted || !recording ? wanted : recording->info.outputs;
    if (recording && is_member)
        outputs = outputs_of_member(recording->info.outputs | wanted) | OUTPUT_PROFILE;
    enum written written = recording ? outputs_write(recording, outputs, stream) : WRITTEN_NOTHING;
    if (recording && (is_member || !wanted)) {
        recording_mark_reported(recording);
        report_children(results, stream);
    }
    if (recording)
        recording_close(recording);
    else
        print_error("%s", error->message);
    if (folder >= 0)
        close(folder);
    return written;
}

bool report_member(const char *results, unsigned wanted)
{
    return report_process(results, wanted, true, NULL) != WRITTEN_NOTHING;
}

bool report_outputs(const char *results, unsigned wanted, FILE *stream)
{
    uint32_t places;
    return job_read_size(results, &places)
               ? job_report(results, wanted, stream)
               : report_process(results, wanted, false, stream) == WRITTEN_ALL;
}

bool report_folder(const char *results, FILE *stream)
{
    return report_outputs(results, 0, stream);
}

bool report_if_abandoned(const char *results, FILE *stream)
{
    return !recording_is_abandoned(results) || report_folder(results, stream);
}
