#include "load/abandoned.h"

#include "support/files.h"

#include <sys/wait.h>

#define REPORTED_MARK "reported"

static bool read_if_ended(const char *results, struct folders *folders, struct process_info *info)
{
    char version[PROCESS_OFFSET];
    folders_name_stored(folders, results);
    if (process_info_read(folders->stored, info, version) != PROCESS_READ)
        return false;
    return !recording_is_running(info);
}

// A process that has said how it ends, and lives, is reporting.
bool recording_is_abandoned(const char *results)
{
    struct folders folders;
    struct process_info info;
    if (!read_if_ended(results, &folders, &info) ||
        process_start_stamp(info.pid) == info.start_stamp)
        return false;
    return !recording_is_reported(results);
}

bool recording_is_reported(const char *results)
{
    g_autofree char *mark = g_build_filename(results, PROCESS_FOLDER, REPORTED_MARK, NULL);
    return g_file_test(mark, G_FILE_TEST_EXISTS);
}

uint32_t recording_pid(const char *results)
{
    struct folders folders;
    struct process_info info;
    return read_if_ended(results, &folders, &info) ? info.pid : 0;
}

void recording_mark_reported(const struct recording *recording)
{
    g_autofree char *mark = g_build_filename(recording->folders.stored, REPORTED_MARK, NULL);
    if (recording_has_ended(recording))
        file_replace(mark, "", 0, NULL);
}

void recording_store_ending(const char *results, uint32_t pid, int wait_status)
{
    struct folders folders;
    struct process_info info;
    if (!read_if_ended(results, &folders, &info) || info.pid != pid ||
        info.ending != ENDING_UNKNOWN)
        return;
    info.last = recording_now(&info);
    info.ending = WIFSIGNALED(wait_status) ? ENDING_SIGNAL : ENDING_QUICK_EXIT;
    info.ending_code =
        (uint32_t)(WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status));
    info.ending_thread = THREAD_LIMIT;
    process_info_write(folders.stored, &info);
}
