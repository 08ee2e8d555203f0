// Preloaded, it gives a process another host's name, and a wall clock that is an hour ahead.
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int gethostname(char *name, size_t size)
{
    snprintf(name, size, "other-host");
    return 0;
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    long result = syscall(SYS_clock_gettime, clock, now);
    if (result == 0 && clock == CLOCK_REALTIME)
        now->tv_sec += 3600;
    return (int)result;
}
