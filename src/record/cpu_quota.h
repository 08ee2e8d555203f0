// A container's CPU limit, which the affinity mask doesn't show.
#pragma once

// The lesser of `cpus` and the CPUs' worth of time that the process's cgroups allow, rounded up.
unsigned cpu_quota_limit(unsigned cpus);
