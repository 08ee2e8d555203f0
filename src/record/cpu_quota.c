#include "record/cpu_quota.h"

#include "record/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROOT "/sys/fs/cgroup"

unsigned cpu_quota_limit(unsigned cpus)
{
    char groups[PATH_MAX] = "\n", path[sizeof groups + 32];
    file_read_text("/proc/self/cgroup", groups + 1, sizeof groups - 1);
    char *group = strstr(groups, "\n0::/");
    if (!group)
        return cpus;
    group += strlen("\n0::");
    for (char *end = strchrnul(group, '\n'); end; end = strrchr(group, '/')) {
        char limit[64], *rest;
        *end = '\0';
        snprintf(path, sizeof path, ROOT "%s/cpu.max", group);
        file_read_text(path, limit, sizeof limit);
        unsigned long quota = strtoul(limit, &rest, 10), period = strtoul(rest, NULL, 10);
        if (quota && period && (quota - 1) / period < cpus)
            cpus = (unsigned)((quota - 1) / period + 1);
    }
    return cpus;
}
