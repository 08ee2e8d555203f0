#include "load/recording.h"

#include "load/salvage.h"
#include "load/site_file.h"
#include "load/thread_order.h"
#include "replay/fold.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

void recording_note(const struct recording *recording, const char *format, ...)
{
    static GMutex lock;
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_mutex_lock(&lock);
    if (g_ptr_array_find_with_equal_func(recording->problems, text, g_str_equal, NULL))
        g_free(text);
    else
        g_ptr_array_add(recording->problems, text);
    g_mutex_unlock(&lock);
}

static bool is_on_this_host(const struct process_info *info)
{
    char boot[BOOT_ID_SIZE];
    process_boot_id(boot);
    return strcmp(boot, info->boot) == 0;
}

bool recording_is_running(const struct process_info *info)
{
    return info->ending == ENDING_UNKNOWN && is_on_this_host(info) && info->start_stamp &&
           process_start_stamp(info->pid) == info->start_stamp;
}

bool recording_has_ended(const struct recording *recording)
{
    return recording->info.ending != ENDING_UNKNOWN ||
           (recording->is_on_this_host && !recording->is_running);
}

struct instant recording_now(const struct process_info *info)
{
    clock_uses_counter = info->first.ticks != info->first.ns;
    return clock_instant();
}

bool recording_has_callback(const struct recording *recording, const char *name)
{
    for (uint32_t i = 0; i < recording->info.registration_count; i++) {
        const struct registration *row = &recording->info.registrations[i];
        if (strcmp(row->callback, name) == 0)
            return row->answer != ANSWER_NOT_ASKED && !answer_is_refusal(row->answer) &&
                   !row->partial;
    }
    return false;
}

static bool read_info(struct recording *recording, GError **error)
{
    const char *results = recording->results;
    char version[PROCESS_OFFSET];
    switch (process_info_read(recording->folders.stored, &recording->info, version)) {
    case PROCESS_READ:
        return true;
    case PROCESS_MISSING:
        if (errno == ENOENT && g_file_test(results, G_FILE_TEST_IS_DIR))
            g_set_error(error, REPORT_ERROR, 0, "'%s' is not a results folder: it has no %s",
                        results, PROCESS_FOLDER "/process");
        else if (errno == ENOTDIR)
            g_set_error(error, REPORT_ERROR, 0, "'%s' is a file; give the results folder", results);
        else
            g_set_error(error, REPORT_ERROR, 0, "cannot read '%s': %s", results, g_strerror(errno));
        return false;
    case PROCESS_OTHER_VERSION:
        g_set_error(error, REPORT_ERROR, 0,
                    "the recording in '%s' has format version %s, and this ompscope reads "
                    "version " RECORDING_VERSION ": use a newer ompscope",
                    results, version);
        return false;
    default:
        g_set_error(error, REPORT_ERROR, 0,
                    "%s/process is damaged, and nothing can be read without it",
                    recording->folders.stored);
        return false;
    }
}

static void list_threads(const char *folder, GArray *numbers)
{
    g_autoptr(GDir) entries = *folder ? g_dir_open(folder, 0, NULL) : NULL;
    uint32_t number;
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (file_thread_from_name(name, &number))
            g_array_append_val(numbers, number);
}

static int compare_numbers(const void *a, const void *b)
{
    return (int)*(const uint32_t *)a - (int)*(const uint32_t *)b;
}

// False if the file is there and no good, as one of the two may be after a kill.
static bool offer_fold(struct recorded_thread *thread, const char *folder, enum recording_file file,
                       bool is_stored)
{
    int fd = *folder ? file_open(folder, file, thread->number, O_RDONLY) : -1;
    if (fd < 0)
        return true;
    struct block block = {0};
    off_t offset = 0;
    enum block_status status = block_read(fd, &offset, &block);
    struct replay *fold =
        status == BLOCK_READ ? fold_restore(thread->number, block.data, block.size) : NULL;
    // What is left of an earlier save has nothing new, or is no longer a whole block.
    while (fold && block_read(fd, &offset, &block) == BLOCK_READ &&
           replay_feed_block(fold, &block) == REPLAY_FED)
        ;
    free(block.data);
    close(fd);
    if (!fold)
        return status == BLOCK_END;
    if (thread->fold && thread->fold->is.position >= fold->is.position) {
        replay_free(fold);
    } else {
        replay_free(thread->fold);
        thread->fold = fold;
        thread->is_fold_stored = is_stored;
    }
    return true;
}

static bool lacks_newest_fold(const struct recorded_thread *thread)
{
    return thread->ring ? (thread->fold ? thread->fold->is.position : 0) < thread->ring->tail
                        : !thread->fold || !thread->fold->is.end;
}

static void read_folds(const struct recording *recording, struct recorded_thread *thread)
{
    // A running thread can be rewriting each of the two just as it is read.
    for (int attempts = recording->is_running ? 10 : 1; attempts > 0; attempts--) {
        bool are_good = true;
        for (enum recording_file file = FILE_FOLD_EVEN; file <= FILE_FOLD_ODD; file++) {
            are_good &= offer_fold(thread, recording->folders.stored, file, true);
            are_good &= offer_fold(thread, recording->folders.shared, file, false);
        }
        if (are_good || !lacks_newest_fold(thread))
            return;
    }
    // Without a fold, the events file may still lead up to the ring.
    if (thread->fold || !thread->ring ||
        !file_size(recording->folders.stored, FILE_EVENTS, thread->number))
        recording_note(recording, "thread-%u.fold0 or .fold1 is damaged.", thread->number);
}

// The ring comes first: what a running thread drains meanwhile is then in the files.
static struct recorded_thread read_thread(const struct recording *recording, uint32_t number)
{
    const struct folders *folders = &recording->folders;
    struct recorded_thread thread = {.number = number};
    if (*folders->shared)
        thread.ring = ring_copy(folders->shared, number);
    if (!thread.ring)
        thread.ring = ring_copy(folders->stored, number);
    if (!thread.ring && !recording->is_running && file_size(folders->stored, FILE_RING, number))
        recording_note(recording,
                       "thread-%u.ring is damaged, and the thread's last events are missing.",
                       number);
    read_folds(recording, &thread);
    thread.events_size = file_size(folders->stored, FILE_EVENTS, number);
    return thread;
}

static void read_threads(struct recording *recording)
{
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(uint32_t));
    list_threads(recording->folders.shared, numbers);
    list_threads(recording->folders.stored, numbers);
    g_array_sort(numbers, compare_numbers);
    recording->threads = g_new(struct recorded_thread, numbers->len);
    for (guint i = 0; i < numbers->len; i++)
        if (i == 0 ||
            g_array_index(numbers, uint32_t, i) != g_array_index(numbers, uint32_t, i - 1))
            recording->threads[recording->thread_count++] =
                read_thread(recording, g_array_index(numbers, uint32_t, i));
}

// Once the run's own has gone, anybody can put something under that name.
static bool is_genuine(const struct folders *folders)
{
    struct stat shared, stored;
    return lstat(folders->shared, &shared) == 0 && S_ISDIR(shared.st_mode) &&
           (shared.st_uid == geteuid() ||
            (stat(folders->stored, &stored) == 0 && shared.st_uid == stored.st_uid));
}

struct recording *recording_open(const char *results, GError **error)
{
    struct recording *recording = g_new0(struct recording, 1);
    recording->results = g_strdup(results);
    recording->problems = g_ptr_array_new_with_free_func(g_free);
    folders_name_stored(&recording->folders, results);
    if (!read_info(recording, error)) {
        recording_close(recording);
        return NULL;
    }
    recording->is_on_this_host = is_on_this_host(&recording->info);
    recording->is_running = recording_is_running(&recording->info);
    if (recording->is_running)
        recording->info.last = recording_now(&recording->info);

    folders_name_shared(&recording->folders, recording->info.token);
    if (!is_genuine(&recording->folders))
        recording->folders.shared[0] = '\0';
    read_threads(recording);
    site_file_read(recording);
    if (recording_has_ended(recording) && recording->folders.shared[0])
        salvage_shared_memory(recording);
    thread_order_settle(recording);
    return recording;
}

void recording_close(struct recording *recording)
{
    for (size_t i = 0; i < recording->thread_count; i++) {
        free(recording->threads[i].ring);
        replay_free(recording->threads[i].fold);
    }
    for (size_t i = 0; i < recording->module_count; i++) {
        g_free(recording->modules[i].path);
        g_free(recording->modules[i].build_id);
    }
    g_free(recording->threads);
    g_free(recording->modules);
    for (size_t site = 0; site < recording->site_count; site++)
        g_free(recording->labels[site].text);
    g_free(recording->labels);
    g_free(recording->sites);
    g_ptr_array_unref(recording->problems);
    g_free(recording->results);
    g_free(recording);
}

uint64_t recording_event_bytes(const struct recording *recording)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < recording->thread_count; i++)
        bytes += (uint64_t)recording->threads[i].events_size;
    return bytes;
}
