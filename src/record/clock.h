// The clock that stamps records.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// One moment on both clocks. Two of them give the length of a tick.
struct instant {
    uint64_t ticks;
    uint64_t ns; // CLOCK_MONOTONIC
};

extern bool clock_uses_counter __attribute__((visibility("hidden")));

// Whether the processor has a counter that runs evenly and agrees across cores.
bool clock_counter_is_reliable(void);

uint64_t clock_ns(void);
struct instant clock_instant(void);

static inline uint64_t clock_ticks(void)
{
    if (__builtin_expect(clock_uses_counter, 1)) {
#if defined(__x86_64__)
        return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
        uint64_t ticks;
        __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
        return ticks;
#endif
    }
    return clock_ns();
}
