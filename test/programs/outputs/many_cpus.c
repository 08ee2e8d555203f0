// Preloaded, it tells a process that it may use CPUS processors.
#include <sched.h>
#include <stdlib.h>

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *cpus)
{
    (void)pid;
    const char *count = getenv("CPUS");
    CPU_ZERO_S(size, cpus);
    for (size_t cpu = count ? strtoul(count, NULL, 10) : 1; cpu-- > 0;)
        CPU_SET_S(cpu, size, cpus);
    return 0;
}
