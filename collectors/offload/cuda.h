// Has CUPTI report the kernels, copies and memsets of NVIDIA's devices.
#pragma once

#include "offload/devices.h"

// False, with a note for the summary, if there will be no reports.
bool cuda_start(void);
// Returns when all that has happened is recorded.
void cuda_flush(void);
// For when a thread has waited for its work. A crash takes along what CUPTI still holds.
void cuda_flush_if_due(void);

extern _Thread_local uint32_t cuda_cause
    __attribute__((visibility("hidden"), tls_model("initial-exec")));

// What this thread asks of the driver from now on is for the operation at `site`.
static inline void cuda_attribute(const struct device *device, unsigned site)
{
    cuda_cause = device ? device->number << 16 | site : 0;
}
