#include "load/salvage.h"

#include "load/site_file.h"
#include "replay/fold.h"
#include "support/files.h"

#include <sys/stat.h>
#include <unistd.h>

static bool store(const struct recording *recording, enum recording_file file, uint32_t thread,
                  const void *bytes, size_t size)
{
    char path[PATH_MAX];
    file_path(path, recording->folders.stored, file, thread);
    return file_replace(path, bytes, size, NULL);
}

static bool store_sites(const struct recording *recording)
{
    if (site_file_folder(&recording->folders) == recording->folders.stored)
        return true;
    char path[PATH_MAX];
    file_path(path, recording->folders.shared, FILE_SITES, 0);
    g_autofree char *bytes = NULL;
    size_t size;
    return g_file_get_contents(path, &bytes, &size, NULL) &&
           store(recording, FILE_SITES, 0, bytes, size);
}

static bool store_thread(const struct recording *recording, const struct recorded_thread *thread)
{
    if (thread->ring)
        ring_seal(thread->ring);
    if (thread->ring &&
        !store(recording, FILE_RING, thread->number, thread->ring, ring_size(thread->ring)))
        return false;
    if (!thread->fold || thread->is_fold_stored)
        return true;
    // Whatever has that name may be why the fold went to shared memory.
    char path[PATH_MAX];
    file_path(path, recording->folders.stored, FILE_FOLD_EVEN, thread->number);
    unlink(path);
    return fold_save(thread->fold, recording->folders.stored, FILE_FOLD_EVEN);
}

// A folder that was moved has left no recording of this run behind.
static bool is_copy(const struct recording *recording)
{
    g_autofree char *origin = g_build_filename(recording->folders.shared, ORIGIN_LINK, NULL);
    struct stat there, here;
    struct process_info info;
    char version[PROCESS_OFFSET];
    return stat(origin, &there) == 0 && stat(recording->folders.stored, &here) == 0 &&
           (there.st_dev != here.st_dev || there.st_ino != here.st_ino) &&
           process_info_read(origin, &info, version) == PROCESS_READ &&
           info.token == recording->info.token;
}

void salvage_shared_memory(const struct recording *recording)
{
    bool is_stored = store_sites(recording);
    for (size_t i = 0; is_stored && i < recording->thread_count; i++)
        is_stored = store_thread(recording, &recording->threads[i]);
    if (is_stored && !is_copy(recording))
        remove_tree(recording->folders.shared);
    else if (!is_stored)
        recording_note(recording,
                       "Part of the recording stays in %s, as the results folder can't take it. "
                       "Run `ompscope report` on this host when it can.",
                       recording->folders.shared);
}
