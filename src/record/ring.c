#include "record/ring.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

void ring_remove_file(const char *folder, uint32_t thread)
{
    char path[PATH_MAX];
    file_path(path, folder, FILE_RING, thread);
    unlink(path);
}

// The program may need shared memory itself, as MPI does.
static bool leaves_room(int fd)
{
    enum {
        ROOM = 16 * RING_BYTES,
    };
    struct statvfs space;
    return fstatvfs(fd, &space) != 0 || space.f_blocks == 0 ||
           space.f_bavail * space.f_frsize > ROOM;
}

static struct ring *map_in(const char *folder, uint32_t thread)
{
    if (!file_size_allowed(RING_BYTES))
        return NULL;
    int fd = file_open(folder, FILE_RING, thread, O_RDWR | O_CREAT | O_EXCL);
    if (fd < 0)
        return NULL;
    // Allocated now, because a page that can't be had later is a SIGBUS.
    void *memory = leaves_room(fd) && posix_fallocate(fd, 0, RING_BYTES) == 0
                       ? mmap(NULL, RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    close(fd);
    if (memory != MAP_FAILED)
        return memory;
    ring_remove_file(folder, thread);
    return NULL;
}

struct ring *ring_create(const struct folders *folders, uint32_t thread, const char **home)
{
    const char *candidates[] = {folders->shared, folders->stored};
    for (size_t i = 0; i < sizeof candidates / sizeof *candidates; i++) {
        *home = candidates[i];
        struct ring *ring = **home ? map_in(*home, thread) : NULL;
        if (ring)
            return ring;
    }
    *home = NULL;
    void *memory =
        mmap(NULL, RING_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void ring_destroy(struct ring *ring, const char *home, uint32_t thread)
{
    munmap(ring, RING_BYTES);
    if (home)
        ring_remove_file(home, thread);
}

bool ring_save(const struct ring *ring, const char *folder, uint32_t thread)
{
    size_t size = ring_size(ring);
    int fd = file_size_allowed(size)
                 ? file_open(folder, FILE_RING, thread, O_WRONLY | O_CREAT | O_EXCL)
                 : -1;
    if (fd < 0)
        return false;
    bool is_saved = write(fd, ring, size) == (ssize_t)size;
    close(fd);
    if (!is_saved)
        ring_remove_file(folder, thread);
    return is_saved;
}

static uint32_t seal_of(const struct ring *ring)
{
    struct iovec parts[] = {{(void *)ring, offsetof(struct ring, seal)},
                            {(void *)ring->words, ring_used(ring) * sizeof(word)}};
    return block_checksum(parts, 2) | 1;
}

void ring_seal(struct ring *copy)
{
    copy->seal = seal_of(copy);
}

// The words are good if the tail is the same after reading them as before.
static bool try_copy(int fd, struct ring *copy)
{
    struct ring after;
    if (pread(fd, copy, sizeof *copy, 0) != sizeof *copy || ring_used(copy) > RING_WORDS)
        return false;
    size_t bytes = ring_size(copy) - sizeof *copy;
    return pread(fd, copy->words, bytes, sizeof *copy) == (ssize_t)bytes &&
           pread(fd, &after, sizeof after, 0) == sizeof after && after.tail == copy->tail &&
           (!copy->seal || copy->seal == seal_of(copy));
}

struct ring *ring_copy(const char *folder, uint32_t thread)
{
    enum {
        ATTEMPTS = 100,
    };
    int fd = file_open(folder, FILE_RING, thread, O_RDONLY);
    if (fd < 0)
        return NULL;
    struct ring *scratch = aligned_alloc(_Alignof(struct ring), RING_BYTES);
    struct ring *copy = NULL;
    for (int attempt = 0; scratch && !copy && attempt < ATTEMPTS; attempt++)
        if (try_copy(fd, scratch) &&
            posix_memalign((void **)&copy, _Alignof(struct ring), ring_size(scratch)) == 0)
            memcpy(copy, scratch, ring_size(scratch));
    free(scratch);
    close(fd);
    return copy;
}

bool ring_back_up(const struct folders *folders, uint32_t thread)
{
    struct ring *copy = ring_copy(folders->shared, thread);
    if (!copy)
        return false;
    ring_seal(copy);
    ring_remove_file(folders->stored, thread);
    bool is_saved = ring_save(copy, folders->stored, thread);
    free(copy);
    return is_saved;
}

uint64_t ring_events(const struct ring *ring)
{
    uint64_t events = 0;
    for (const word *at = ring->words;
         at < ring->words + ring_used(ring) && record_words(record_type(at));
         at += record_words(record_type(at)))
        events += record_is_event(record_type(at));
    return events;
}
