#include "record/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool process_info_write(const char *folder, const struct process_info *info)
{
    static const char first_line[PROCESS_OFFSET] = RECORDING_MAGIC RECORDING_VERSION "\n";
    struct iovec part = {(void *)info, sizeof *info};
    if (!block_write(folder, FILE_PROCESS, 0, &(off_t){PROCESS_OFFSET}, &part, 1))
        return false;
    block_write(folder, FILE_PROCESS, 0, &(off_t){PROCESS_SPARE_OFFSET}, &part, 1);
    int fd = file_open(folder, FILE_PROCESS, 0, O_WRONLY);
    if (fd < 0)
        return false;
    bool written = write(fd, first_line, sizeof first_line) == sizeof first_line;
    close(fd);
    return written;
}

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')

static bool read_copy(int fd, off_t offset, struct block *block, struct process_info *info)
{
    if (block_read(fd, &offset, block) != BLOCK_READ || block->size != sizeof *info)
        return false;
    memcpy(info, block->data, sizeof *info);
    TERMINATE(info->boot);
    TERMINATE(info->host);
    TERMINATE(info->program);
    TERMINATE(info->runtime);
    for (size_t i = 0; i < REGISTRATION_LIMIT; i++) {
        TERMINATE(info->registrations[i].callback);
        TERMINATE(info->registrations[i].group);
        if (info->registrations[i].answer > ANSWER_NOT_ASKED)
            return false;
    }
    return info->registration_count <= REGISTRATION_LIMIT && info->ending <= ENDING_QUICK_EXIT &&
           info->start_ns <= info->first.ns;
}

enum process_status process_info_read(const char *folder, struct process_info *info,
                                      char version[PROCESS_OFFSET])
{
    int fd = file_open(folder, FILE_PROCESS, 0, O_RDONLY);
    if (fd < 0)
        return PROCESS_MISSING;
    enum process_status status = PROCESS_DAMAGED;
    char first_line[PROCESS_OFFSET + 1] = "";
    struct block block = {0};
    if (read(fd, first_line, PROCESS_OFFSET) == PROCESS_OFFSET &&
        sscanf(first_line, RECORDING_MAGIC "%12[0-9]", version) == 1) {
        if (strcmp(version, RECORDING_VERSION) != 0)
            status = PROCESS_OTHER_VERSION;
        else if (read_copy(fd, PROCESS_OFFSET, &block, info) ||
                 read_copy(fd, PROCESS_SPARE_OFFSET, &block, info))
            status = PROCESS_READ;
    }
    free(block.data);
    close(fd);
    return status;
}

uint64_t process_start_stamp(uint32_t pid)
{
    enum {
        NAME_FIELD = 2,
        THREADS_FIELD = 20,
        START_FIELD = 22,
    };
    char path[32], text[1024];
    snprintf(path, sizeof path, "/proc/%u/stat", pid);
    // The name is in parentheses, and may contain anything.
    const char *at = file_read_text(path, text, sizeof text) ? strrchr(text, ')') : NULL;
    bool zombie = at && strncmp(at, ") Z", 3) == 0;
    for (int field = NAME_FIELD + 1; at && field <= START_FIELD; field++) {
        at = strchr(at + 1, ' ');
        // A main thread that has left by pthread_exit is a zombie while the others run on.
        if (at && field == THREADS_FIELD && zombie && strtoul(at, NULL, 10) <= 1)
            return 0;
    }
    return at ? strtoull(at, NULL, 10) : 0;
}

void process_boot_id(char boot[BOOT_ID_SIZE])
{
    file_read_text("/proc/sys/kernel/random/boot_id", boot, BOOT_ID_SIZE);
}
