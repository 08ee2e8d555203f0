#include "tool/ending.h"

#include "capture/readings.h"
#include "capture/samples.h"
#include "tool/parking.h"
#include "tool/reporter.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static _Atomic pid_t reporting_process;

void ending_report(enum ending ending, int code)
{
    int error = errno, cancel_state;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    // A child of vfork shares this memory, and has nothing of its own to report.
    if (!session_is_inherited()) {
        while (atomic_exchange(&reporting_process, getpid()) == getpid())
            sleep(1);
        if (session_end(ending, code, own_recorder ? own_recorder->thread : THREAD_LIMIT)) {
            readings_take_last();
            parking_begin();
            samples_record_last();
            reporter_run();
            parking_end();
        }
        reporting_process = 0;
    }
    pthread_setcancelstate(cancel_state, NULL);
    // Without the tool, a process that exits would have been gone before those signals came.
    if (ending != ENDING_EXIT)
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
}
