// Preloaded, so that the product needs no hooks for its tests.
//
// SHIM_STEP=N      sends SHIM_SIGNAL (SIGKILL) at the Nth step of the calls that change files:
//                  before one, after it, and half way through a write
// SHIM_FROM=TEXT   steps count once a path with TEXT in it has been opened
// SHIM_FULL=DIR    writes below DIR fail for want of space, after SHIM_ROOM bytes
// SHIM_ABSENT=DIR  nothing can be made below DIR
// SHIM_NO_TSC=1    the kernel has withdrawn the TSC
// SHIM_CGROUPS=FILE, SHIM_CPU_MAX=FILE  stand in for the list of cgroups, and for their CPU limit
// SHIM_OTHER_BOOT=1  this is another host
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define REAL(function) (__extension__(__typeof__(&(function))) dlsym(RTLD_NEXT, #function))

static pid_t process;
static long fatal_step, fatal_signal;
static atomic_long steps, room;
static atomic_bool is_counting;

static long number(const char *name, long otherwise)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : otherwise;
}

__attribute__((constructor)) static void start(void)
{
    process = getpid();
    fatal_step = number("SHIM_STEP", 0);
    fatal_signal = number("SHIM_SIGNAL", SIGKILL);
    is_counting = !getenv("SHIM_FROM");
    room = number("SHIM_ROOM", 0);
}

static bool is_fatal_step(void)
{
    return is_counting && ++steps == fatal_step;
}

static void strike(void)
{
    int error = errno;
    // libomp has an entry of its own there, which hundreds of kills would leave behind.
    char entry[64];
    snprintf(entry, sizeof entry, "/dev/shm/__KMP_REGISTERED_LIB_%d_%u", process, getuid());
    unlinkat(AT_FDCWD, entry, 0);
    if (getpid() != process) // the library's helper at exit
        kill(process, (int)fatal_signal);
    raise((int)fatal_signal);
    errno = error;
}

static long step(long result)
{
    if (is_fatal_step())
        strike();
    return result;
}

static bool is_below(const char *path, const char *variable)
{
    const char *folder = getenv(variable);
    return folder && strncmp(path, folder, strlen(folder)) == 0;
}

static bool has_room(int fd, off_t end)
{
    char link[32], path[PATH_MAX] = "";
    struct stat file;
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (!getenv("SHIM_FULL") || readlink(link, path, sizeof path - 1) < 0 ||
        !is_below(path, "SHIM_FULL") || fstat(fd, &file) != 0 || end <= file.st_size ||
        (room -= end - file.st_size) >= 0)
        return true;
    errno = ENOSPC;
    return false;
}

int open64(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    const char *from = getenv("SHIM_FROM");
    if (from && strstr(path, from))
        is_counting = true;
    if (getenv("SHIM_NO_TSC") && strstr(path, "available_clocksource"))
        path = "/proc/sys/kernel/ostype";
    if (getenv("SHIM_OTHER_BOOT") && strstr(path, "boot_id"))
        path = "/proc/sys/kernel/random/uuid";
    const char *limit = getenv("SHIM_CPU_MAX"), *groups = getenv("SHIM_CGROUPS");
    if (limit && strstr(path, "/cpu.max"))
        path = limit;
    if (groups && strcmp(path, "/proc/self/cgroup") == 0)
        path = groups;
    int fd = REAL(open64)(path, flags, mode);
    return flags & O_EXCL ? (int)step(fd) : fd;
}

ssize_t pwritev64(int fd, const struct iovec *parts, int count, off_t offset)
{
    size_t size = 0;
    for (int i = 0; i < count; i++)
        size += parts[i].iov_len;
    if (!has_room(fd, offset + (off_t)size))
        return -1;
    step(0);
    if (is_fatal_step()) {
        size_t done = 0;
        for (int i = 0; done < size / 2; i++) {
            size_t part = parts[i].iov_len < size / 2 - done ? parts[i].iov_len : size / 2 - done;
            done += (size_t)pwrite(fd, parts[i].iov_base, part, offset + (off_t)done);
        }
        strike();
    }
    return step(REAL(pwritev64)(fd, parts, count, offset));
}

ssize_t write(int fd, const void *bytes, size_t size)
{
    if (fd <= STDERR_FILENO)
        return REAL(write)(fd, bytes, size);
    if (!has_room(fd, lseek(fd, 0, SEEK_CUR) + (off_t)size))
        return -1;
    if (is_fatal_step()) {
        ssize_t written = REAL(write)(fd, bytes, (size + 1) / 2);
        strike();
        return written;
    }
    return step(REAL(write)(fd, bytes, size));
}

int posix_fallocate64(int fd, off_t offset, off_t size)
{
    return has_room(fd, offset + size) ? (int)step(REAL(posix_fallocate64)(fd, offset, size))
                                       : ENOSPC;
}

int mkdir(const char *path, mode_t mode)
{
    if (!is_below(path, "SHIM_ABSENT"))
        return (int)step(REAL(mkdir)(path, mode));
    errno = ENOENT;
    return -1;
}

int rename(const char *from, const char *to)
{
    return (int)step(REAL(rename)(from, to));
}

int unlink(const char *path)
{
    return (int)step(REAL(unlink)(path));
}

int remove(const char *path)
{
    return (int)step(REAL(remove)(path));
}
