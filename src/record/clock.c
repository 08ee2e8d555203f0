#include "record/clock.h"

#include "record/files.h"

#include <string.h>
#include <time.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

bool clock_uses_counter;

bool clock_counter_is_reliable(void)
{
#if defined(__x86_64__)
    enum {
        INVARIANT_TSC = 1 << 8,
    };
    unsigned a, b, c, d;
    if (!__get_cpuid(0x80000007, &a, &b, &c, &d) || !(d & INVARIANT_TSC))
        return false;
    // The kernel withdraws the TSC from this list when it finds that cores disagree.
    char sources[256];
    return !file_read_text("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                           sources, sizeof sources) ||
           strstr(sources, "tsc ");
#elif defined(__aarch64__)
    return true;
#else
    return false;
#endif
}

uint64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

struct instant clock_instant(void)
{
    if (!clock_uses_counter) {
        uint64_t now = clock_ns();
        return (struct instant){now, now};
    }
    // The tightest of three, so that an interrupt between the reads can't skew the rate.
    struct instant best = {0};
    uint64_t tightest = UINT64_MAX;
    for (int attempt = 0; attempt < 3; attempt++) {
        uint64_t before = clock_ticks();
        uint64_t ns = clock_ns();
        uint64_t after = clock_ticks();
        if (after - before < tightest) {
            tightest = after - before;
            best = (struct instant){after, ns};
        }
    }
    return best;
}
