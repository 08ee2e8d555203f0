#include "capture/session.h"

#include "capture/membership.h"
#include "capture/private_rings.h"
#include "capture/results_folder.h"
#include "capture/say.h"
#include "capture/site_log.h"
#include "record/launcher.h"
#include "record/ring.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    // The trace and the report's notes take several times the recording's size.
    DISK_SHARE = 8,
    DISK_CHECK_BYTES = 16 << 20,
    DESCRIPTOR_SHARE = 16,
    MOST_DESCRIPTORS = 1024,
    SHORTEST_CALIBRATION_NS = 200000,
    NS_PER_SECOND = 1000000000,
};

struct session session;
static pthread_mutex_t waking = PTHREAD_MUTEX_INITIALIZER;

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static uint64_t waited_for_cpu_ns(void)
{
    char text[96];
    const char *second_field =
        file_read_text("/proc/thread-self/schedstat", text, sizeof text) ? strchr(text, ' ') : NULL;
    return second_field ? strtoull(second_field, NULL, 10) : 0;
}

// /proc rounds the start down to 10 ms. A process that has hardly slept since knows better.
static uint64_t process_age_ns(uint64_t start_stamp)
{
    uint64_t step = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    uint64_t busy = read_clock(CLOCK_THREAD_CPUTIME_ID), now = read_clock(CLOCK_BOOTTIME);
    if (!start_stamp || start_stamp * step > now)
        return busy;
    uint64_t at_most = now - start_stamp * step;
    uint64_t awake = busy + waited_for_cpu_ns();
    return awake <= at_most && awake + step >= at_most ? awake : at_most;
}

static void describe_process(struct process_info *info)
{
    info->pid = (uint32_t)getpid();
    info->start_stamp = process_start_stamp(info->pid);
    uint64_t age = process_age_ns(info->start_stamp);
    info->first = clock_instant();
    info->unix_ns = read_clock(CLOCK_REALTIME);
    info->start_ns = info->first.ns > age ? info->first.ns - age : 0;
    if (getrandom(&info->token, sizeof info->token, GRND_NONBLOCK) != sizeof info->token)
        info->token = info->unix_ns ^ (uint64_t)info->pid << 40;
    process_boot_id(info->boot);
    gethostname(info->host, sizeof info->host - 1);
    size_t length = strlen(program_invocation_name), room = sizeof info->program - 1;
    strncpy(info->program, program_invocation_name + (length > room ? length - room : 0), room);
}

// A forked child is paused if its parent was.
static void start_clock(struct process_info *info)
{
    info->began_paused = session.pause.frozen_at != 0;
    session.pause.ticks = info->paused_ticks = 0;
    session.pause.frozen_at = info->paused_at = info->began_paused ? info->first.ticks : 0;
}

static void calibrate(struct process_info *info)
{
    do
        info->last = clock_instant();
    while (info->last.ns - info->first.ns < SHORTEST_CALIBRATION_NS);
    session.ticks_per_second =
        (uint64_t)((double)(info->last.ticks - info->first.ticks) /
                   (double)(info->last.ns - info->first.ns) * (double)NS_PER_SECOND);
}

static void check_disk(void)
{
    struct statvfs disk;
    session.allowed_bytes =
        statvfs(session.folders.stored, &disk) == 0 && disk.f_blocks
            ? (disk.f_bavail * disk.f_frsize + session.stored_bytes) / DISK_SHARE
            : UINT64_MAX;
}

static void limit_descriptors(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t share = limit.rlim_cur / DESCRIPTOR_SHARE + 1;
    sem_init(&session.descriptors, 0,
             share < MOST_DESCRIPTORS ? (unsigned)share : MOST_DESCRIPTORS);
}

void session_say_unwritable(const char *folder)
{
    say("cannot write results to '%s': %s. The program runs unmeasured.", folder, strerror(errno));
    launcher_tell(TOLD_REFUSAL, folder);
}

bool session_begin(const char *wanted_folder)
{
    describe_process(&session.info);
    start_clock(&session.info);
    bool claimed = results_folder_claim(wanted_folder, NULL, session.results);
    if (claimed) {
        folders_name_stored(&session.folders, session.results);
        calibrate(&session.info);
    }
    if (!claimed || !process_info_write(session.folders.stored, &session.info)) {
        session_say_unwritable(wanted_folder);
        if (claimed)
            results_folder_release(session.results);
        return false;
    }
    // From here on a kill leaves something to clear away.
    if (!launcher_tell(TOLD_RESULTS, session.results))
        say("cannot tell the launcher about %s: %s", session.results, strerror(errno));
    folders_name_shared(&session.folders, session.info.token);
    if (mkdir(session.folders.shared, 0700) != 0)
        session.folders.shared[0] = '\0';
    folders_link_origin(&session.folders);
    check_disk();
    limit_descriptors();
    site_log_start_over();
    session.state = SESSION_RECORDING;
    return true;
}

bool session_is_inherited(void)
{
    return session.info.pid != (uint32_t)getpid();
}

void session_forget_parent(void)
{
    if (session.state != SESSION_RECORDING)
        return;
    session.state = SESSION_FORKED;
    session.threads = session.live_threads = 0;
    session.stored_bytes = session.lost_events = 0;
    session.cut_cause = 0;
    session.info.loss_cause = 0;
    pthread_mutex_init(&waking, NULL);
}

bool session_admits_threads(bool wake)
{
    if (wake && session.state == SESSION_FORKED) {
        int error = errno;
        pthread_mutex_lock(&waking);
        if (session.state == SESSION_FORKED && !membership_begin_child())
            session.state = SESSION_OFF;
        pthread_mutex_unlock(&waking);
        errno = error;
    }
    return session.state == SESSION_RECORDING;
}

bool session_end(enum ending ending, int code, uint32_t thread)
{
    enum session_state recording = SESSION_RECORDING;
    if (session_is_inherited() ||
        !atomic_compare_exchange_strong(&session.state, &recording, SESSION_OFF))
        return false;
    session.info.last = clock_instant();
    session.info.paused_ticks = session.pause.ticks;
    session.info.paused_at = session.pause.frozen_at;
    session.info.ending = ending;
    session.info.ending_code = (uint32_t)code;
    session.info.ending_thread = thread;
    session.info.threads = session.threads;
    session.info.lost_events = session.lost_events;
    return true;
}

void session_store_info(void)
{
    session.info.site_entries = site_log_catch_up();
    session.info.lost_events += private_rings_save(session.folders.stored);
    process_info_write(session.folders.stored, &session.info);
}

void session_cut(int cause)
{
    int none = 0;
    atomic_compare_exchange_strong(&session.cut_cause, &none, cause);
}

bool session_grant(uint64_t bytes)
{
    uint64_t before = atomic_fetch_add(&session.stored_bytes, bytes);
    if (before / DISK_CHECK_BYTES != (before + bytes) / DISK_CHECK_BYTES)
        check_disk();
    uint64_t with_last_rings = before + bytes + (uint64_t)session.live_threads * RING_BYTES;
    if (with_last_rings > session.info.recording_limit)
        session_cut(-1);
    if (with_last_rings > session.allowed_bytes)
        session_cut(ENOSPC);
    return !session.cut_cause;
}

static _Thread_local unsigned excursions __attribute__((tls_model("initial-exec"))); // they nest

struct excursion excursion_begin(void)
{
    struct excursion excursion = {.error = errno};
    // A handler may exit or jump away, and must not find a drain half done. Faults can't wait.
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t deferred;
    sigfillset(&deferred);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&deferred, faults[i]);
    pthread_sigmask(SIG_BLOCK, &deferred, &excursion.signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &excursion.cancel_state);
    if (excursions++ == 0)
        TEMP_FAILURE_RETRY(sem_wait(&session.descriptors));
    return excursion;
}

void excursion_end(struct excursion excursion)
{
    if (--excursions == 0)
        sem_post(&session.descriptors);
    pthread_setcancelstate(excursion.cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &excursion.signals, NULL);
    errno = excursion.error;
}
