#include "tool/parking.h"

#include "capture/readings.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    // glibc's signal for changing user ids: no thread can block it, or receive it with sigwait.
    PARK_SIGNAL = 33,
    ROUNDS = 10,
    PAUSES_PER_ROUND = 200,
    PAUSES_FOR_READINGS = 10000,
    PAUSE_NS = 100000,
    GRACE_SECONDS = 2,
};

static _Atomic int parked, released;

static void nap(time_t seconds, long nanoseconds)
{
    // Not nanosleep(), where a thread can be cancelled.
    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){seconds, nanoseconds},
            NULL);
}

static void park(int signal)
{
    (void)signal;
    if (released)
        return;
    int error = errno;
    readings_take_last(); // a thread can only read its own counters
    parked++;
    while (!released)
        syscall(SYS_futex, &released, FUTEX_WAIT_PRIVATE, 0, NULL);
    nap(GRACE_SECONDS, 0);
    errno = error;
}

// glibc refuses to install a handler for it, so have it install one elsewhere and copy that.
static void install_handler(void)
{
    struct sigaction action = {.sa_handler = park, .sa_flags = SA_RESTART | SA_ONSTACK}, before;
    sigfillset(&action.sa_mask);
    long in_kernel_layout[8];
    sigaction(SIGSTKFLT, &action, &before);
    syscall(SYS_rt_sigaction, SIGSTKFLT, NULL, in_kernel_layout, _NSIG / 8);
    syscall(SYS_rt_sigaction, PARK_SIGNAL, in_kernel_layout, NULL, _NSIG / 8);
    sigaction(SIGSTKFLT, &before, NULL);
}

// Returns how many there are.
static int signal_other_threads(void)
{
    int count = 0, folder = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    // A handler may have little room left on the program's alternate stack.
    static _Alignas(struct dirent64) char entries[2048];
    for (ssize_t size; folder >= 0 && (size = getdents64(folder, entries, sizeof entries)) > 0;)
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
            if (thread > 0 && thread != gettid()) {
                if (count++ == 0)
                    install_handler();
                tgkill(getpid(), thread, PARK_SIGNAL);
            }
            at += entry->d_reclen;
        }
    if (folder >= 0)
        close(folder);
    return count;
}

void parking_begin(void)
{
    // A thread may start another before its signal arrives.
    for (int round = 0, known = 0; round < ROUNDS; round++) {
        int count = signal_other_threads();
        if (count == known)
            break;
        known = count;
        for (int pauses = 0; parked < count && pauses < PAUSES_PER_ROUND; pauses++)
            nap(0, PAUSE_NS);
    }
    for (int pauses = 0; readings_are_awaited() && pauses < PAUSES_FOR_READINGS; pauses++)
        nap(0, PAUSE_NS);
}

void parking_end(void)
{
    released = true;
    syscall(SYS_futex, &released, FUTEX_WAKE_PRIVATE, __INT_MAX__);
}
