#include "load/job_folder.h"

#include "support/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define UNMERGED_MARK JOB_STATE "/unmerged"

bool job_read_size(const char *job, uint32_t *places)
{
    g_autofree char *path = g_build_filename(job, JOB_ID, NULL);
    char id[64];
    bool is_job = g_file_test(path, G_FILE_TEST_IS_REGULAR);
    *places = is_job && file_read_text(path, id, sizeof id) ? (uint32_t)strtoul(id, NULL, 10) : 0;
    return is_job;
}

static bool read_owner(const char *job, const char *name, struct owner *owner)
{
    g_autofree char *path = g_build_filename(job, JOB_RUNNING, name, NULL);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool is_read = read(fd, owner, sizeof *owner) == sizeof *owner;
    close(fd);
    return is_read;
}

static GDir *open_part(const char *job, const char *part)
{
    g_autofree char *path = g_build_filename(job, part, NULL);
    return g_dir_open(path, 0, NULL);
}

// It stops at the first that lives, so asking costs little while many run.
bool job_is_busy(const char *job)
{
    char boot[BOOT_ID_SIZE];
    process_boot_id(boot);
    g_autoptr(GDir) places = open_part(job, JOB_RUNNING);
    struct owner owner;
    // A place that can't be read is just being taken or left, and its owner will ask again.
    for (const char *name; places && (name = g_dir_read_name(places));)
        if (!read_owner(job, name, &owner) || strncmp(owner.boot, boot, sizeof boot) != 0 ||
            process_start_stamp(owner.pid) == owner.start_stamp)
            return true;
    return false;
}

uint32_t job_count_places(const char *job)
{
    static const char *const parts[] = {JOB_DONE, JOB_RUNNING};
    uint32_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autoptr(GDir) places = open_part(job, parts[i]);
        while (places && g_dir_read_name(places))
            count++;
    }
    return count;
}

void job_leave_place(const char *job, const char *name, uint32_t pid)
{
    g_autofree char *running = g_build_filename(job, JOB_RUNNING, name, NULL);
    g_autofree char *done = g_build_filename(job, JOB_DONE, name, NULL);
    struct owner owner;
    if (read_owner(job, name, &owner) && owner.pid == pid && rename(running, done) != 0)
        unlink(running);
}

void job_mark_unmerged(const char *job)
{
    // A rename needs no room, so even on a full disk somebody tries to merge, and says what fails.
    g_autofree char *mark = g_build_filename(job, UNMERGED_MARK, NULL);
    g_autofree char *merged = g_build_filename(job, JOB_MERGED, NULL);
    rename(merged, mark);
}

bool job_take_merge(const char *job)
{
    g_autofree char *mark = g_build_filename(job, UNMERGED_MARK, NULL);
    g_autofree char *merged = g_build_filename(job, JOB_MERGED, NULL);
    return rename(mark, merged) == 0;
}

static void clear_process(void *data)
{
    struct job_process *process = data;
    g_free(process->name);
    g_free(process->folder);
}

static int by_rank_and_start(const void *a, const void *b)
{
    const struct job_process *one = a, *other = b;
    if (one->rank != other->rank)
        return one->rank < other->rank ? -1 : 1;
    if (one->start_unix_ns != other->start_unix_ns)
        return one->start_unix_ns < other->start_unix_ns ? -1 : 1;
    return strcmp(one->folder, other->folder);
}

static bool read_recording(const char *results, struct job_process *process)
{
    struct folders folders;
    struct process_info info;
    char version[PROCESS_OFFSET];
    folders_name_stored(&folders, results);
    if (process_info_read(folders.stored, &info, version) != PROCESS_READ)
        return false;
    *process = (struct job_process){.pid = info.pid,
                                    .outputs = info.outputs,
                                    .start_unix_ns = process_start_unix_ns(&info),
                                    .has_recording = true};
    return true;
}

static bool read_profile(const char *results, struct job_process *process)
{
    json_t *profile = file_load_json(results, "profile.json");
    json_int_t pid = 0, start = 0;
    json_unpack(profile, "{sI sI}", "pid", &pid, "start_unix_ns", &start);
    json_decref(profile);
    *process = (struct job_process){.pid = (uint32_t)pid,
                                    .outputs = OUTPUT_SUMMARY | OUTPUT_PROFILE,
                                    .start_unix_ns = (uint64_t)start};
    return start > 0;
}

static void name_process(struct job_process *process, const char *name)
{
    bool has_rank = g_str_has_prefix(name, RANK_PREFIX);
    process->name = g_strdelimit(g_utf8_make_valid(name, -1), "-", ' ');
    process->folder = g_build_filename(JOB_PROCESSES, name, NULL);
    process->rank = has_rank ? (int)(strtoul(name + strlen(RANK_PREFIX), NULL, 10) & INT_MAX) : -1;
}

GArray *job_list_processes(const char *job, GPtrArray *notes)
{
    GArray *processes = g_array_new(false, false, sizeof(struct job_process));
    g_array_set_clear_func(processes, clear_process);
    g_autoptr(GDir) entries = open_part(job, JOB_PROCESSES);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *results = g_build_filename(job, JOB_PROCESSES, name, NULL);
        if (g_file_test(results, G_FILE_TEST_IS_SYMLINK) ||
            !g_file_test(results, G_FILE_TEST_IS_DIR))
            continue;
        struct job_process process;
        if (read_recording(results, &process) || read_profile(results, &process)) {
            name_process(&process, name);
            g_array_append_val(processes, process);
        } else {
            g_ptr_array_add(notes, g_strdup_printf(JOB_PROCESSES "/%s has no readable recording, "
                                                                 "and is left out.",
                                                   name));
        }
    }
    g_array_sort(processes, by_rank_and_start);
    return processes;
}

static void remove_state(const char *job)
{
    g_autofree char *state = g_build_filename(job, JOB_STATE, NULL);
    g_autofree char *processes = g_build_filename(job, JOB_PROCESSES, NULL);
    remove_tree(state);
    rmdir(processes);
}

bool job_become_plain(const char *job, const struct job_process *only)
{
    g_autofree char *results = g_build_filename(job, only->folder, NULL);
    struct folders from, to;
    folders_name_stored(&from, results);
    folders_name_stored(&to, job);
    if (rename(from.stored, to.stored) != 0)
        return false;
    remove_tree(results);
    remove_state(job);
    return true;
}

void job_dissolve(const char *job)
{
    g_autofree char *recording = g_build_filename(job, RECORDING_FOLDER, NULL);
    remove_state(job);
    rmdir(recording);
}
