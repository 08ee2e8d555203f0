// The files of a recording, and the checksummed blocks that they consist of.
//
// RESULTS/recording/process-P/ holds each process's files. A folder in shared memory holds its
// rings, and whatever the results folder had no room for.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

#define RECORDING_FOLDER "recording"
#define PROCESS_FOLDER RECORDING_FOLDER "/process-0"
// The results of a forked child lie in its parent's, under this prefix.
#define CHILD_PREFIX "child-"
// In shared memory: a link to the folder that the process recorded into, to tell it from a copy.
#define ORIGIN_LINK "origin"

enum recording_file {
    FILE_PROCESS,
    FILE_SITES,
    // One per thread:
    FILE_EVENTS,
    FILE_RING,
    FILE_FOLD_EVEN, // written in turn, so that a kill leaves one of the two whole
    FILE_FOLD_ODD,
};

enum {
    FOLDER_MAX = PATH_MAX - 64, // leaves room for any file name here
    RESULTS_MAX = FOLDER_MAX - 64,
};

struct folders {
    char stored[FOLDER_MAX];
    char shared[64];
};

void folders_name_stored(struct folders *folders, const char *results);
void folders_name_shared(struct folders *folders, uint64_t token);
// Makes ORIGIN_LINK. False if there is no room for it.
bool folders_link_origin(const struct folders *folders);

// Async-signal-safe. `thread` is ignored for the files of the process.
void file_path(char path[PATH_MAX], const char *folder, enum recording_file file, uint32_t thread);
// As open(2), but follows no link, and never waits for a planted pipe.
int file_open(const char *folder, enum recording_file file, uint32_t thread, int flags);
// 0 if there is no such file, or `folder` is empty.
off_t file_size(const char *folder, enum recording_file file, uint32_t thread);
bool file_thread_from_name(const char *name, uint32_t *thread);

// False, with EFBIG, if growing a file to `size` would raise SIGXFSZ.
bool file_size_allowed(uint64_t size);

// For the kernel's small files. Truncates to `size`, and terminates.
bool file_read_text(const char *path, char *text, size_t size);

enum {
    BLOCK_MAX_PARTS = 8,
};

uint32_t block_checksum(const struct iovec *parts, unsigned count);

// Writes the parts, each a multiple of 4 bytes, as one block at `*offset`, and advances that.
// Holds no descriptor afterwards, since the program may close or reuse any. Async-signal-safe.
bool block_write(const char *folder, enum recording_file file, uint32_t thread, off_t *offset,
                 const struct iovec *parts, unsigned count);

struct block {
    void *data; // reused from read to read; the caller frees it
    size_t size;
    size_t capacity;
};

enum block_status {
    BLOCK_READ,
    BLOCK_END,
    BLOCK_CUT_SHORT,
    BLOCK_DAMAGED,
};

enum block_status block_read(int fd, off_t *offset, struct block *block);
