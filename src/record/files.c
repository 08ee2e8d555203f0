#include "record/files.h"

#include "record/record.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define THREAD_PREFIX "thread-"

struct block_header {
    uint32_t size;
    uint32_t checksum;
};

void folders_name_stored(struct folders *folders, const char *results)
{
    snprintf(folders->stored, sizeof folders->stored, "%.*s/" PROCESS_FOLDER, RESULTS_MAX, results);
}

void folders_name_shared(struct folders *folders, uint64_t token)
{
    snprintf(folders->shared, sizeof folders->shared, "/dev/shm/ompscope-%016" PRIx64, token);
}

bool folders_link_origin(const struct folders *folders)
{
    char link[sizeof folders->shared + sizeof ORIGIN_LINK];
    stpcpy(stpcpy(link, folders->shared), "/" ORIGIN_LINK);
    return *folders->shared && symlink(folders->stored, link) == 0;
}

static char *append_decimal(char *at, uint32_t number)
{
    char digits[11] = "";
    char *first = digits + sizeof digits - 1;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    return stpcpy(at, first);
}

void file_path(char path[PATH_MAX], const char *folder, enum recording_file file, uint32_t thread)
{
    static const char *const names[] = {
        [FILE_PROCESS] = "/process", [FILE_SITES] = "/sites",     [FILE_EVENTS] = ".events",
        [FILE_RING] = ".ring",       [FILE_FOLD_EVEN] = ".fold0", [FILE_FOLD_ODD] = ".fold1",
    };
    char *at = stpcpy(path, folder);
    if (file >= FILE_EVENTS)
        at = append_decimal(stpcpy(at, "/" THREAD_PREFIX), thread);
    stpcpy(at, names[file]);
}

int file_open(const char *folder, enum recording_file file, uint32_t thread, int flags)
{
    char path[PATH_MAX];
    file_path(path, folder, file, thread);
    return open(path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
}

off_t file_size(const char *folder, enum recording_file file, uint32_t thread)
{
    char path[PATH_MAX];
    struct stat found;
    file_path(path, folder, file, thread);
    return *folder && lstat(path, &found) == 0 ? found.st_size : 0;
}

bool file_thread_from_name(const char *name, uint32_t *thread)
{
    if (strncmp(name, THREAD_PREFIX, strlen(THREAD_PREFIX)) != 0)
        return false;
    char *end;
    unsigned long number = strtoul(name + strlen(THREAD_PREFIX), &end, 10);
    *thread = (uint32_t)number;
    return *end == '.' && number < THREAD_LIMIT;
}

bool file_size_allowed(uint64_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}

bool file_read_text(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);
    if (fd >= 0)
        close(fd);
    text[length < 0 ? 0 : length] = '\0';
    return length > 0;
}

uint32_t block_checksum(const struct iovec *parts, unsigned count)
{
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_64bits_reset(&state);
    for (unsigned part = 0; part < count; part++)
        XXH3_64bits_update(&state, parts[part].iov_base, parts[part].iov_len);
    return (uint32_t)XXH3_64bits_digest(&state);
}

bool block_write(const char *folder, enum recording_file file, uint32_t thread, off_t *offset,
                 const struct iovec *parts, unsigned count)
{
    struct block_header header = {.checksum = block_checksum(parts, count)};
    struct iovec all[1 + BLOCK_MAX_PARTS] = {{&header, sizeof header}};
    size_t size = 0;
    for (unsigned part = 0; part < count; part++) {
        all[1 + part] = parts[part];
        size += parts[part].iov_len;
    }
    header.size = (uint32_t)size;
    size += sizeof header;
    if (!file_size_allowed((uint64_t)*offset + size))
        return false;

    int fd = file_open(folder, file, thread, O_WRONLY | O_CREAT);
    if (fd < 0)
        return false;
    struct stat found;
    if (*offset == 0 && fstat(fd, &found) == 0 && found.st_nlink > 1) { // planted
        close(fd);
        errno = EMLINK;
        return false;
    }
    ssize_t written = TEMP_FAILURE_RETRY(pwritev(fd, all, 1 + (int)count, *offset));
    int error = written < 0 ? errno : ENOSPC;
    if (close(fd) != 0 && errno != EINTR) // where NFS reports a full disk
        return false;
    if (written != (ssize_t)size) {
        errno = error;
        return false;
    }
    *offset += written;
    return true;
}

enum block_status block_read(int fd, off_t *offset, struct block *block)
{
    struct block_header header;
    ssize_t got = pread(fd, &header, sizeof header, *offset);
    if (got == 0)
        return BLOCK_END;
    off_t start = *offset + (off_t)sizeof header;
    struct stat file;
    if (got != sizeof header || fstat(fd, &file) != 0 || header.size > file.st_size - start)
        return BLOCK_CUT_SHORT;
    if (header.size % sizeof(word))
        return BLOCK_DAMAGED;
    if (header.size > block->capacity) {
        free(block->data);
        block->data = malloc(header.size);
        block->capacity = block->data ? header.size : 0;
    }
    block->size = header.size;
    if (block->size > block->capacity ||
        pread(fd, block->data, block->size, start) != (ssize_t)block->size ||
        block_checksum(&(struct iovec){block->data, block->size}, 1) != header.checksum)
        return BLOCK_DAMAGED;
    *offset = start + header.size;
    return BLOCK_READ;
}
