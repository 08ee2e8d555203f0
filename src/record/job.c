#include "record/job.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ID_SIZE = 64,
};

static size_t format_id(const struct rank *rank, char id[ID_SIZE])
{
    return (size_t)snprintf(id, ID_SIZE, "%u %s\n", rank->size, rank->job);
}

// 0, or an errno.
static int create(int folder, const char *name, const void *bytes, size_t size)
{
    int fd = file_size_allowed(size)
                 ? openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
                 : -1;
    if (fd < 0)
        return errno;
    int error = write(fd, bytes, size) == (ssize_t)size ? 0 : ENOSPC;
    close(fd);
    if (error)
        unlinkat(folder, name, 0);
    return error;
}

// It is made aside and renamed, so no other rank sees it half made or has to wait for it.
int job_found(int folder, const struct rank *rank)
{
    static const char *const parts[] = {RECORDING_FOLDER, JOB_STATE, JOB_RUNNING, JOB_DONE,
                                        JOB_MERGED};
    enum {
        PARTS = sizeof parts / sizeof *parts,
    };
    char name[64], id[ID_SIZE];
    snprintf(name, sizeof name, ".draft-%u-%" PRIu64, rank->number, clock_ns());
    if (mkdirat(folder, name, 0777) != 0)
        return errno;
    int draft = openat(folder, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int error = draft < 0 ? errno : 0;
    if (draft >= 0) {
        for (size_t i = 0; i < PARTS && !error; i++)
            error = mkdirat(draft, parts[i], 0777) == 0 ? 0 : errno;
        error = error ? error : create(draft, JOB_ID, id, format_id(rank, id));
        if (!error && renameat(draft, RECORDING_FOLDER, folder, RECORDING_FOLDER) != 0)
            error = errno == ENOTEMPTY || errno == EEXIST ? 0 : errno;
        unlinkat(draft, JOB_ID, 0);
        for (size_t i = PARTS; i-- > 0;)
            unlinkat(draft, parts[i], AT_REMOVEDIR);
        close(draft);
    }
    unlinkat(folder, name, AT_REMOVEDIR);
    return error;
}

static bool is_own_job(int folder, const struct rank *rank)
{
    char id[ID_SIZE], stored[ID_SIZE] = "";
    format_id(rank, id);
    int fd = openat(folder, JOB_ID, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool is_read = read(fd, stored, sizeof stored - 1) > 0;
    close(fd);
    return is_read && strcmp(id, stored) == 0;
}

int job_take_place(int folder, const struct rank *rank)
{
    char running[64], done[64];
    snprintf(running, sizeof running, JOB_RUNNING "/" RANK_PREFIX "%u", rank->number);
    snprintf(done, sizeof done, JOB_DONE "/" RANK_PREFIX "%u", rank->number);
    if (!is_own_job(folder, rank) || faccessat(folder, done, F_OK, 0) == 0)
        return EEXIST;
    struct owner owner = {.pid = (uint32_t)getpid()};
    owner.start_stamp = process_start_stamp(owner.pid);
    process_boot_id(owner.boot);
    int error = create(folder, running, &owner, sizeof owner);
    // Its earlier owner may have left it just now.
    if (!error && faccessat(folder, done, F_OK, 0) == 0) {
        unlinkat(folder, running, 0);
        return EEXIST;
    }
    return error;
}
