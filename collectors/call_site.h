// Turns the runtime's `codeptr_ra` into the program's site, also where it points into the runtime.
#pragma once

#include "capture/recorder.h"
#include "capture/sites.h"

#include <omp-tools.h>
#include <unwind.h>

void call_sites_start(ompt_function_lookup_t lookup);

// _Unwind_Backtrace() as the tool's own work, for a thread that may have samples.
void call_site_walk(_Unwind_Trace_Fn visit, void *data);

struct running_task {
    int flags;
    uintptr_t exit_frame; // where the runtime called its body, if it did
    uint64_t region;
    const ompt_frame_t *frame;
    const ompt_data_t *data;
};

struct running_task call_site_running_task(void);

// `mark` is what sites_find() said. Each returns a site that can be recorded.
unsigned call_site_behind_runtime(const struct recorder *self, const void *address, unsigned mark);
unsigned call_site_of_odd_fork(const struct recorder *self, const void *address, unsigned mark);
unsigned call_site_of_fork_in_task(const struct recorder *self, unsigned site);
unsigned call_site_of_odd_task(struct recorder *self, const void *address, unsigned mark,
                               unsigned *flags);

// No site at all is odd too: in libomp, any thread that leaves a critical region takes the initial
// thread's pending address for its own.
ALWAYS_INLINE bool is_odd(unsigned site)
{
    return UNLIKELY(site == SITE_NONE || site >= SITE_UNCLASSIFIED);
}

// For GCC's code, libomp gives the region's address to the first construct in the tasks that the
// primary thread runs in the closing barrier. That is as good as no address.
ALWAYS_INLINE unsigned site_unless_stale(const struct recorder *self, const void **address)
{
    unsigned site = sites_find((uintptr_t)*address);
    if (!UNLIKELY(site == self->context.fork_site) || !self->context.task)
        return site;
    *address = NULL;
    return SITE_NONE;
}

ALWAYS_INLINE unsigned call_site(const struct recorder *self, const void *address)
{
    unsigned site = site_unless_stale(self, &address);
    return is_odd(site) ? call_site_behind_runtime(self, address, site) : site;
}

// For events that often have no address, where searching the stack would cost too much.
ALWAYS_INLINE unsigned call_site_if_given(const struct recorder *self, const void *address)
{
    return address ? call_site(self, address) : SITE_NONE;
}
