#include "capture/exit_gates.h"

#include "capture/recorder.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    GATHERING_MS = 5,
    // The first thread's handlers may be waiting for this one.
    LONGEST_HOLD_MS = 2000,
};

static _Atomic uint32_t gates, arrivals;
static _Thread_local bool has_passed __attribute__((tls_model("initial-exec")));

// Each call of exit() takes the next handler, so while the first thread stays in its gate, there is
// one left for every other.
static void gate(void)
{
    if (has_passed || session.state != SESSION_RECORDING || session_is_inherited())
        return;
    has_passed = true;
    int error = errno;
    const struct recorder *self = own_recorder;
    if (arrivals++)
        poll(NULL, 0, LONGEST_HOLD_MS);
    else if (self && (self->context.is_worker || self->context.open_forks))
        for (uint32_t seen = 0; seen != arrivals; poll(NULL, 0, GATHERING_MS))
            seen = arrivals;
    errno = error;
}

void exit_gates_add_thread(void)
{
    for (uint32_t count = gates; count < session.live_threads;)
        if (atomic_compare_exchange_weak(&gates, &count, count + 1))
            atexit(gate);
}
