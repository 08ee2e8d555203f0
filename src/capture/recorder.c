#include "capture/recorder.h"

#include "capture/exit_gates.h"
#include "capture/pauses.h"
#include "capture/private_rings.h"
#include "capture/readings.h"
#include "capture/samples.h"
#include "capture/signal_stack.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

// How full a ring is when its owner...
enum {
    DRAINS_PRIVATE_RING =
        RING_WORDS / 16, // a kill takes it along, and it may have to fit a small file
    CALLS_TEAM = RING_WORDS / 4 * 3,
    DRAINS_ALONE = RING_WORDS / 8 * 7,
    DRAINS_UNDER_LOCK = RING_WORDS - 256,
    DRAINS_ANYWHERE = RING_WORDS - (4 + COUNTER_LIMIT) * RECORD_MAX_WORDS,
};

// The same for the seconds since its last drain.
enum {
    CALLS_TEAM_AFTER = 2,
    DRAINS_ALONE_AFTER = 3,
};

// These end a wait or start a task that others wait for. A drain before one would hide in the
// wait, or move a time that other threads' times are compared with.
static const uint64_t bad_moments =
    RECORD_BIT(RECORD_SYNC_END) | RECORD_BIT(RECORD_WAIT_END) | RECORD_BIT(RECORD_IMPLICIT_END) |
    RECORD_BIT(RECORD_PRIMARY_BEGIN) | RECORD_BIT(RECORD_WORKER_BEGIN) |
    RECORD_BIT(RECORD_ACQUIRED) | RECORD_BIT(RECORD_RELEASED) | RECORD_BIT(RECORD_TASK_CURRENT);

_Thread_local struct recorder *own_recorder;
static _Thread_local bool is_refused __attribute__((tls_model("initial-exec")));
static pthread_key_t exit_watch;

static void refuse_thread(int cause)
{
    own_recorder = NULL;
    is_refused = true;
    session.info.loss_cause = (uint32_t)cause;
}

// Returns the ticks since the window opened.
static uint64_t enter_window(struct recorder *self, uint64_t time)
{
    uint64_t on_clock = time + self->pause.ticks;
    if (on_clock - self->window >= RECORD_WINDOW_TICKS) {
        self->window = on_clock;
        self->has_new_window = true;
        ring_put(self->ring, RECORD_TIME, 0, 0, time, 0);
    }
    return on_clock - self->window;
}

void recorder_set_gate(struct recorder *self)
{
    self->gate = self->readings || self->samples || self->pause.is_on ? 0 : self->next_look + 1;
    // Another thread may just have closed it.
    if (pauses_have_changed(self))
        self->gate = 0;
}

static void look_again_at(struct recorder *self, uint32_t words)
{
    self->next_look = words;
    recorder_set_gate(self);
}

// The payload of RECORD_CPUS.
static uint64_t own_cpus(void)
{
    cpu_set_t cpus[MOST_CPUS / CPU_SETSIZE];
    int error = errno;
    int count = sched_getaffinity(0, sizeof cpus, cpus) == 0 ? CPU_COUNT_S(sizeof cpus, cpus) : 0;
    errno = error;
    size_t first = 0;
    while (count && !CPU_ISSET_S(first, sizeof cpus, cpus))
        first++;
    return first | (uint64_t)count << 32;
}

static uint32_t first_look(const struct recorder *self)
{
    return self->ring_home ? CALLS_TEAM : DRAINS_PRIVATE_RING;
}

static void note_drain(struct recorder *self, uint64_t began)
{
    uint64_t cpus = own_cpus(), duration = clock_ticks() - self->pause.ticks - began;
    if (self->pause.is_on || pauses_have_changed(self))
        return;
    uint64_t ticks = enter_window(self, began);
    ring_put(self->ring, RECORD_TOOL, 0, ticks, duration, 0);
    ring_put(self->ring, RECORD_CPUS, 0, ticks, cpus, 0);
}

static bool drain(struct recorder *self, enum urgency urgency)
{
    uint64_t began = clock_ticks() - self->pause.ticks;
    readings_hold(self);
    samples_hold(self);
    struct excursion excursion = excursion_begin();
    self->epoch = atomic_load_explicit(&session.epoch, memory_order_relaxed);
    bool drained = store_drain(&self->store, self->ring, self->thread, urgency);
    int cause = errno;
    self->ring->drained = clock_instant();
    self->drained_at = self->ring->drained.ticks;
    if (drained && urgency != URGENCY_LAST) {
        note_drain(self, began);
        look_again_at(self, first_look(self));
    } else if (!drained && urgency == URGENCY_FULL) {
        refuse_thread(cause);
    }
    if (drained && atomic_exchange(&self->has_backup, false))
        ring_remove_file(session.folders.stored, self->thread);
    excursion_end(excursion);
    samples_restart(self);
    readings_restart(self);
    return drained;
}

void recorder_drain_with_team(struct recorder *self)
{
    // Those that left this meeting before the call came will drain at the next, so all must.
    if (session.state == SESSION_RECORDING && !self->context.locks_held &&
        self->context.meeting != session.called_after)
        drain(self, URGENCY_ROUTINE);
}

static void call_team(const struct recorder *self)
{
    uint32_t seen = self->epoch;
    if (atomic_load_explicit(&session.epoch, memory_order_relaxed) == seen) {
        session.called_after = self->context.meeting;
        atomic_compare_exchange_strong(&session.epoch, &seen, seen + 1);
    }
}

// False if the ring is full for good.
static bool make_room(struct recorder *self, enum record_type type)
{
    size_t used = ring_used(self->ring);
    uint64_t seconds = (clock_ticks() - self->drained_at) / session.ticks_per_second;
    bool good_moment = !(bad_moments & RECORD_BIT(type));
    if (used > CALLS_TEAM || seconds >= CALLS_TEAM_AFTER) {
        call_team(self);
        if (self->next_look == CALLS_TEAM)
            look_again_at(self, DRAINS_ALONE);
    }
    if (used > DRAINS_ANYWHERE || (used > DRAINS_UNDER_LOCK && good_moment))
        return drain(self, URGENCY_FULL);
    if ((used > self->next_look || seconds >= DRAINS_ALONE_AFTER) && good_moment &&
        !self->context.locks_held && !drain(self, URGENCY_ROUTINE))
        look_again_at(self, DRAINS_UNDER_LOCK);
    return true;
}

bool recorder_make_room(struct recorder *self, enum record_type next)
{
    self->has_new_window = false;
    if (!is_refused && make_room(self, next))
        return true;
    session.lost_events += record_is_event(next);
    return false;
}

void recorder_put(struct recorder *self, uint64_t time, const struct event *event)
{
    uint64_t ticks = enter_window(self, time);
    ring_put(self->ring, event->type, event->arg, ticks, event->first, event->second);
}

bool record_slowly(struct recorder *self, enum record_type type, unsigned arg, uint64_t first,
                   uint64_t second)
{
    if (session.state != SESSION_RECORDING)
        return true;
    const struct event event = {type, arg, first, second};
    if (self->samples)
        samples_follow(self, &event);
    if (UNLIKELY(self->pause.is_on || pauses_have_changed(self)) && !pauses_admit(self, &event))
        return false;
    if (self->samples)
        samples_record(self, type);
    // Where every record comes this way, most need not think about draining.
    bool may_drain = atomic_load_explicit(&self->gate, memory_order_relaxed) ||
                     self->has_new_window || ring_used(self->ring) > self->next_look || is_refused;
    if (may_drain && !recorder_make_room(self, type))
        return true;
    uint64_t time = pauses_stamp(self);
    if (self->readings) {
        samples_hold(self);
        readings_take(self, &event, time);
        samples_restart(self);
    }
    recorder_put(self, time, &event);
    return true;
}

static struct recorder *recorder_new(enum thread_type type)
{
    uint32_t thread = session.threads;
    while (thread < THREAD_LIMIT &&
           !atomic_compare_exchange_weak(&session.threads, &thread, thread + 1))
        ;
    errno = EOVERFLOW;
    struct recorder *self =
        thread < THREAD_LIMIT ? aligned_alloc(_Alignof(struct recorder), sizeof *self) : NULL;
    if (!self)
        return NULL;
    *self = (struct recorder){
        .epoch = session.epoch, .thread = thread, .drained_at = clock_ticks(), .type = type};
    self->ring = ring_create(&session.folders, thread, &self->ring_home);
    if (!self->ring) {
        free(self);
        return NULL;
    }
    if (!self->ring_home)
        private_rings_add(self->ring, thread);
    self->next_look = first_look(self);
    self->store = store_new();
    pauses_add_thread(self);
    return self;
}

struct recorder *recorder_new_unbound(void)
{
    struct excursion excursion = excursion_begin();
    struct recorder *self = recorder_new(THREAD_OTHER);
    excursion_end(excursion);
    if (self) {
        self->pause.is_exempt = true;
        record(self, RECORD_THREAD_BEGIN, THREAD_OTHER, 0, 0);
    }
    return self;
}

// With what belongs to the calling thread.
static void equip(struct recorder *self)
{
    self->signal_stack = signal_stack_install();
    exit_gates_add_thread();
    samples_add_thread(self);
    readings_add_thread(self);
    recorder_set_gate(self);
}

static void attach(enum thread_type type)
{
    struct excursion excursion = excursion_begin();
    struct recorder *self = own_recorder = recorder_new(type);
    if (!self)
        refuse_thread(errno);
    else
        equip(self);
    if (self && type == THREAD_UNANNOUNCED) // nor will its end be
        pthread_setspecific(exit_watch, self);
    excursion_end(excursion);
    if (self)
        record(self, RECORD_THREAD_BEGIN, type | (gettid() == getpid() ? THREAD_IS_MAIN : 0U), 0,
               0);
}

static _Thread_local enum thread_type type_after_fork __attribute__((tls_model("initial-exec")));

// The ring is the parent's memory too, so the child must not touch it.
static void forget_parent(void)
{
    own_recorder = NULL;
    is_refused = false;
    type_after_fork = THREAD_INITIAL;
    private_rings_forget_parent();
    pauses_forget_parent();
    readings_forget_parent();
    samples_forget_parent();
    session_forget_parent();
}

void recorder_attach(enum thread_type type)
{
    // The runtime's own fork handler runs first, and announces the child's thread.
    if (session.state == SESSION_RECORDING && session_is_inherited())
        forget_parent();
    if (own_recorder)
        record(own_recorder, RECORD_THREAD_BEGIN, type, 0, 0);
    else if (session_admits_threads(gettid() != getpid()))
        attach(type);
}

struct recorder *recorder_attach_unannounced(void)
{
    if (!session_admits_threads(true))
        return NULL;
    if (!is_refused)
        attach(type_after_fork);
    session.lost_events += is_refused;
    return own_recorder;
}

void recorder_flush(void)
{
    if (own_recorder && session.state == SESSION_RECORDING && !session_is_inherited())
        drain(own_recorder, URGENCY_ROUTINE);
}

void recorder_detach(void)
{
    struct recorder *self = own_recorder;
    if (!self || session.state != SESSION_RECORDING || session_is_inherited())
        return;
    record_untimed(self, RECORD_CPUS, 0, own_cpus());
    record(self, RECORD_THREAD_END, 0, 0, 0);
    bool drained = drain(self, URGENCY_LAST);
    own_recorder = NULL;
    struct excursion excursion = excursion_begin();
    pauses_remove_thread(self);
    samples_remove_thread(self);
    readings_remove_thread(self);
    if (drained && !self->ring_home)
        private_rings_remove(self->ring);
    if (drained || self->ring_home)
        ring_destroy(self->ring, drained ? self->ring_home : NULL, self->thread);
    store_free(&self->store);
    // The main thread still has the program's exit to go through.
    if (gettid() != getpid())
        signal_stack_remove(self->signal_stack);
    free(self);
    excursion_end(excursion);
}

static void on_thread_exit(void *unused)
{
    (void)unused;
    recorder_detach();
}

void recorders_start(void)
{
    pthread_key_create(&exit_watch, on_thread_exit);
    pthread_atfork(NULL, NULL, forget_parent);
}
