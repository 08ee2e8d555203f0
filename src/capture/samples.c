#include "capture/samples.h"

#include "capture/labels.h"
#include "capture/modules.h"
#include "capture/site_log.h"
#include "capture/sites.h"

#include <errno.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    MOST_THREADS = 4096, // at once
    MOST_SPOTS = 16384,  // between two events of a thread
    SLOTS = 2 * MOST_SPOTS,
    DEEPEST_WAITS = 256,
    DEEPEST_FORKS = 14,
    NS_PER_SECOND = 1000000000,
};

#define NOT_WAITING UINT64_MAX

enum stance {
    STANCE_ABSENT,
    STANCE_IDLE,
    STANCE_WORKING,
};

// What other threads' handlers look at.
struct seat {
    _Alignas(64) _Atomic enum stance stance;
    _Atomic uint32_t open_forks;
    struct recorder *_Atomic owner;
    _Atomic uint64_t forks[DEEPEST_FORKS];
};

struct spot {
    uint64_t key; // address << 1 | whether its region had ended
    uint64_t ns, charged_ns;
    uint32_t slot;
};

struct samples {
    timer_t timer;
    struct seat *seat;
    _Atomic uint32_t count;
    _Atomic bool is_held;
    bool is_helper;
    enum record_type previous, latest; // events
    uint64_t region;                   // the last that it joined as a worker
    uint32_t depth;
    uint64_t waits[DEEPEST_WAITS]; // the task that is in each open wait
    uint16_t slots[SLOTS];         // index + 1
    struct spot spots[MOST_SPOTS];
};

static int sample_signal;
static uint64_t period_ns;
static struct code_range tool;
static struct seat seats[MOST_THREADS];
static _Atomic uint32_t seats_used;

// The last free place takes all that finds no room, under no address.
static struct spot *spot_for(struct samples *samples, uint64_t key)
{
    uint32_t slot = (uint32_t)(key * 0x9E3779B97F4A7C15 >> 32) % SLOTS;
    for (; samples->slots[slot]; slot = (slot + 1) % SLOTS)
        if (samples->spots[samples->slots[slot] - 1].key == key)
            return &samples->spots[samples->slots[slot] - 1];
    if (samples->count == MOST_SPOTS - 1 && key)
        return spot_for(samples, 0);
    if (samples->count == MOST_SPOTS)
        return &samples->spots[MOST_SPOTS - 1];
    samples->spots[samples->count] = (struct spot){.key = key, .slot = slot};
    samples->slots[slot] = (uint16_t)++samples->count;
    return &samples->spots[samples->count - 1];
}

static uintptr_t interrupted_address(const ucontext_t *context)
{
#if defined(__x86_64__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return context->uc_mcontext.pc;
#else
    return 0;
#endif
}

static bool has_open(const struct seat *seat, uint64_t region)
{
    uint32_t count = atomic_load_explicit(&seat->open_forks, memory_order_relaxed);
    for (uint32_t i = 0; i < count; i++)
        if (i == DEEPEST_FORKS ||
            atomic_load_explicit(&seat->forks[i], memory_order_relaxed) == region)
            return true;
    return false;
}

// Calls nothing, so it is safe wherever it interrupts.
static void on_timer(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    struct samples *samples = own_recorder ? own_recorder->samples : NULL;
    if (!samples || info->si_code != SI_TIMER || samples->is_held || session.pause.frozen_at ||
        session.state != SESSION_RECORDING || code_range_holds(tool, interrupted_address(context)))
        return;
    uint32_t threads[STANCE_WORKING + 1] = {0};
    bool has_ended = samples->region != 0;
    for (const struct seat *seat = seats; seat < seats + seats_used; seat++) {
        threads[atomic_load_explicit(&seat->stance, memory_order_relaxed)]++;
        has_ended = has_ended && !has_open(seat, samples->region);
    }
    uint64_t ns = period_ns * (1 + (uint64_t)info->si_overrun);
    struct spot *spot = spot_for(samples, interrupted_address(context) << 1 | has_ended);
    spot->ns += ns;
    if (threads[STANCE_WORKING] && samples->seat->stance == STANCE_WORKING)
        spot->charged_ns += ns * threads[STANCE_IDLE] / threads[STANCE_WORKING];
}

// Both are ignored by default, so one that outlives the handler does no harm.
void samples_enable(unsigned per_second)
{
    static const int candidates[] = {SIGURG, SIGWINCH};
    struct sigaction action;
    for (size_t i = 0; i < sizeof candidates / sizeof *candidates && !sample_signal; i++)
        if (sigaction(candidates[i], NULL, &action) == 0 &&
            (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN))
            sample_signal = candidates[i];
    if (!sample_signal) {
        labels_warn("There are no samples: the program handles both SIGURG and SIGWINCH.");
        return;
    }
    period_ns = NS_PER_SECOND / per_second;
    tool = modules_library_at((uintptr_t)samples_enable);
    action = (struct sigaction){.sa_sigaction = on_timer,
                                .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    sigaction(sample_signal, &action, NULL);
}

void samples_forget_parent(void)
{
    memset(seats, 0, seats_used * sizeof *seats);
    seats_used = 0;
}

static struct seat *take_seat(struct recorder *self)
{
    for (uint32_t i = 0; i < MOST_THREADS; i++)
        if (atomic_compare_exchange_strong(&seats[i].owner, &(struct recorder *){NULL}, self)) {
            uint32_t used = seats_used;
            while (used <= i && !atomic_compare_exchange_weak(&seats_used, &used, i + 1))
                ;
            return &seats[i];
        }
    errno = EUSERS;
    return NULL;
}

// Linux raises a CPU timer's signal on the way back to the program, never inside a system call.
static bool start_timer(struct samples *samples)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = sample_signal};
    event._sigev_un._tid = gettid();
    struct timespec period = {(time_t)(period_ns / NS_PER_SECOND),
                              (long)(period_ns % NS_PER_SECOND)};
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &samples->timer) != 0)
        return false;
    timer_settime(samples->timer, 0, &(struct itimerspec){period, period}, NULL);
    return true;
}

static void release(struct samples *samples)
{
    if (samples->seat) {
        samples->seat->stance = STANCE_ABSENT;
        samples->seat->open_forks = 0;
        samples->seat->owner = NULL;
    }
    munmap(samples, sizeof *samples);
}

void samples_add_thread(struct recorder *self)
{
    if (!sample_signal)
        return;
    struct samples *samples = mmap(NULL, sizeof *samples, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (samples != MAP_FAILED && (samples->seat = take_seat(self)) && start_timer(samples)) {
        samples->waits[0] = self->type == THREAD_WORKER ? 0 : NOT_WAITING;
        self->samples = samples;
        // After a crash it is too late to look for modules.
        site_log_lock();
        sites_module_at(0);
        site_log_unlock();
        return;
    }
    labels_warn("Some threads have no samples: %s.", strerror(errno));
    if (samples != MAP_FAILED)
        release(samples);
}

void samples_remove_thread(struct recorder *self)
{
    struct samples *samples = self->samples;
    if (!samples)
        return;
    self->samples = NULL;
    timer_delete(samples->timer);
    release(samples);
}

static bool waits(const struct event *event)
{
    return event->type == (event->arg == SYNC_TASKGROUP ? RECORD_WAIT_BEGIN : RECORD_SYNC_BEGIN) &&
           event->arg != SYNC_REDUCTION;
}

static void follow_regions(struct samples *samples, const struct event *event, uint32_t open_forks)
{
    if (event->type == RECORD_WORKER_BEGIN)
        samples->region = event->first;
    // The hidden helpers' region never ends, but they are idle in it.
    if (event->type == RECORD_FORK && open_forks - 1 < DEEPEST_FORKS)
        atomic_store_explicit(&samples->seat->forks[open_forks - 1],
                              id_site(event->first) == SITE_RUNTIME ? 0 : event->first,
                              memory_order_relaxed);
    atomic_store_explicit(&samples->seat->open_forks, open_forks, memory_order_relaxed);
}

void samples_follow(struct recorder *self, const struct event *event)
{
    struct samples *samples = self->samples;
    enum record_type type = event->type;
    uint64_t task = self->context.task;
    samples->previous = samples->latest;
    samples->latest = type;
    if (waits(event))
        samples->waits[++samples->depth % DEEPEST_WAITS] = task;
    else if (type == RECORD_PRIMARY_BEGIN || type == RECORD_WORKER_BEGIN)
        samples->waits[++samples->depth % DEEPEST_WAITS] = NOT_WAITING;
    else if (type == RECORD_IMPLICIT_END ||
             (type == RECORD_SYNC_END && samples->waits[samples->depth % DEEPEST_WAITS] == task))
        samples->depth -= samples->depth > 0;
    if (type == RECORD_FORK || type == RECORD_WORKER_BEGIN)
        samples->is_helper |= id_site(event->first) == SITE_RUNTIME;
    follow_regions(samples, event, self->context.open_forks);

    bool is_idle = samples->waits[samples->depth % DEEPEST_WAITS] == task ||
                   (type == RECORD_ACQUIRE && event->arg != MUTEX_TEST_LOCK &&
                    event->arg != MUTEX_TEST_NEST_LOCK);
    atomic_store_explicit(&samples->seat->stance,
                          samples->is_helper ? STANCE_ABSENT
                          : is_idle          ? STANCE_IDLE
                                             : STANCE_WORKING,
                          memory_order_relaxed);
}

static void put_spot(struct ring *ring, const struct spot *spot, const struct loaded_module *module)
{
    uintptr_t address = spot->key >> 1;
    uint64_t location = module ? location_make(module->number, address - module->bias) : 0;
    unsigned flags = (spot->key & 1 ? SAMPLE_BETWEEN_REGIONS : 0U) |
                     (sites_is_runtime(address) ? SAMPLE_IN_RUNTIME : 0U);
    ring_put(ring, RECORD_SAMPLE, flags, 0, location, spot->ns);
    if (spot->charged_ns)
        ring_put(ring, RECORD_SAMPLE, flags | SAMPLE_IS_CHARGE, 0, location, spot->charged_ns);
}

// Returns whether any are left.
static bool record_some(struct recorder *self)
{
    struct samples *samples = self->samples;
    struct excursion excursion = excursion_begin();
    site_log_lock();
    do {
        const struct spot *spot = &samples->spots[samples->count - 1];
        put_spot(self->ring, spot, sites_module_at(spot->key >> 1));
        samples->slots[spot->slot] = 0;
    } while (--samples->count && ring_used(self->ring) <= self->next_look);
    bool are_left = samples->count;
    site_log_unlock();
    excursion_end(excursion);
    return are_left;
}

void samples_record(struct recorder *self, enum record_type next)
{
    // Nothing may come between a worker's last barrier and the end of its task.
    bool is_put_off = next == RECORD_IMPLICIT_END && self->samples->previous == RECORD_SYNC_END &&
                      recorder_is_worker(self);
    if (self->samples->count && !is_put_off)
        while (recorder_make_room(self, next) && record_some(self))
            ;
}

void samples_record_last(void)
{
    for (const struct seat *seat = seats; seat < seats + seats_used; seat++) {
        struct recorder *owner = seat->owner;
        struct samples *samples = owner ? owner->samples : NULL;
        for (; samples && samples->count &&
               ring_used(owner->ring) < RING_WORDS - 2 * RECORD_MAX_WORDS;
             samples->count--) {
            const struct spot *spot = &samples->spots[samples->count - 1];
            put_spot(owner->ring, spot, modules_logged_at(spot->key >> 1));
        }
    }
}

void samples_hold(struct recorder *self)
{
    if (self->samples)
        self->samples->is_held = true;
}

void samples_restart(struct recorder *self)
{
    if (self->samples)
        self->samples->is_held = false;
}
