#include "capture/pauses.h"

#include "capture/readings.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct recorder *threads;
static bool has_ended;

// Each pause that is over, for what a device reports afterwards.
static struct past_pause {
    uint64_t frozen_at, ticks_after;
} *past;
static size_t past_count;

void pauses_prepare(bool start_paused)
{
    session.pause.frozen_at = start_paused;
}

void pauses_forget_parent(void)
{
    pthread_mutex_init(&lock, NULL);
    threads = NULL;
    past_count = 0;
}

// With the lock held.
static void copy_state(struct recorder *self)
{
    struct pause_view *view = &self->pause;
    self->window += session.pause.ticks - view->ticks;
    view->ticks = session.pause.ticks;
    view->is_on = session.pause.frozen_at != 0;
    view->changes_seen = session.pause.changes;
    view->resumed_at = 0;
    recorder_set_gate(self);
}

void pauses_add_thread(struct recorder *self)
{
    pthread_mutex_lock(&lock);
    copy_state(self);
    held_back_start(&self->pause.held);
    self->pause.next = threads;
    self->pause.link = &threads;
    if (threads)
        threads->pause.link = &self->pause.next;
    threads = self;
    pthread_mutex_unlock(&lock);
}

void pauses_remove_thread(struct recorder *self)
{
    pthread_mutex_lock(&lock);
    *self->pause.link = self->pause.next;
    if (self->pause.next)
        self->pause.next->pause.link = self->pause.link;
    pthread_mutex_unlock(&lock);
    free(self->pause.held.entries);
}

// A worker hears of a region's end long after, and can't tell by itself whether that came first
// or the restart. With the lock held.
static void tell_workers(const struct pause_view *view)
{
    const struct held_back *held = &view->held;
    for (uint32_t i = 0; i < held->count; i++)
        for (struct recorder *other = threads; other && held->entries[i].event.type == RECORD_FORK;
             other = other->pause.next)
            if (other->pause.held_region == held->entries[i].event.first &&
                other->pause.resumed_at == view->resumed_at)
                other->pause.kept_region = held->entries[i].event.first;
}

static void catch_up(struct recorder *self)
{
    readings_hold(self);
    struct excursion excursion = excursion_begin();
    pthread_mutex_lock(&lock);
    uint64_t resumed_at = self->pause.resumed_at;
    if (resumed_at)
        tell_workers(&self->pause);
    copy_state(self);
    pthread_mutex_unlock(&lock);
    excursion_end(excursion);
    if (resumed_at) {
        // As part of the pause, so that a drain leaves no later time in between.
        bool is_on = self->pause.is_on;
        self->pause.is_on = true;
        held_back_write(self, resumed_at);
        self->pause.is_on = is_on;
        recorder_set_gate(self);
        held_back_start(&self->pause.held);
    }
    readings_restart(self);
}

// Some events are reported late: a task's silent leave, and the end of a region that was not kept.
static bool belongs_to_pause(const struct recorder *self, const struct event *event)
{
    if (event->type == RECORD_TASK_CURRENT)
        return self->pause.is_on;
    return held_back_is_ended_by(&self->pause.held, event) &&
           (event->type == RECORD_JOIN || self->pause.kept_region != self->pause.held_region);
}

bool pauses_admit(struct recorder *self, const struct event *event)
{
    if (pauses_have_changed(self) && !belongs_to_pause(self, event))
        catch_up(self);
    if (!self->pause.is_on || self->pause.is_exempt || held_back_take(self, event))
        return true;
    // The fewer counts of the pause lie before a restart, the fewer have to be estimated.
    if ((event->type == RECORD_SYNC_BEGIN || event->type == RECORD_WORKER_BEGIN) &&
        !pauses_have_changed(self))
        readings_restart(self);
    // Either the primary sees this, or this thread sees the restart.
    if (event->type == RECORD_WORKER_BEGIN) {
        self->pause.held_region = event->first;
        if (pauses_have_changed(self))
            catch_up(self);
    }
    return false;
}

uint64_t pauses_stamp(struct recorder *self)
{
    for (;; catch_up(self)) {
        // A tick for each keeps the few records of a pause in order across threads.
        uint64_t now = clock_ticks() - self->pause.ticks, frozen = session.pause.frozen_at;
        while (frozen &&
               !atomic_compare_exchange_weak(&session.pause.frozen_at, &frozen, frozen + 1))
            ;
        if (!pauses_have_changed(self))
            return frozen ? frozen : now;
    }
}

static void alert_threads(uint64_t resumed_at)
{
    for (struct recorder *thread = threads; thread; thread = thread->pause.next) {
        thread->gate = 0;
        if (!thread->pause.resumed_at)
            thread->pause.resumed_at = resumed_at;
    }
}

// For a process that is killed. The writing is part of the pause.
static void store_state(uint64_t paused_ticks, uint64_t paused_at)
{
    session.info.paused_ticks = paused_ticks;
    session.info.paused_at = paused_at;
    process_info_write(session.folders.stored, &session.info);
}

// Ticks kept free around a pause: a processor may read the clock out of order, and what was held
// back needs a tick for each level.
static uint64_t margin(void)
{
    return session.ticks_per_second / 1000000 + 4 * DEEPEST_HELD_LEVEL;
}

static void freeze(void)
{
    session.pause.changes++;
    alert_threads(0);
    session.pause.frozen_at = clock_instant().ticks - session.pause.ticks + margin();
    store_state(session.pause.ticks, session.pause.frozen_at);
}

static void remember(struct past_pause pause)
{
    bool is_full = !(past_count & (past_count - 1));
    struct past_pause *grown =
        is_full ? reallocarray(past, 2 * past_count + 1, sizeof *past) : past;
    if (grown)
        (past = grown)[past_count++] = pause;
}

uint64_t pauses_time_at(uint64_t clock)
{
    pthread_mutex_lock(&lock);
    uint64_t latest = session.pause.frozen_at ? session.pause.frozen_at : UINT64_MAX;
    size_t count = past_count;
    while (count && clock < past[count - 1].frozen_at + past[count - 1].ticks_after)
        latest = past[--count].frozen_at;
    uint64_t time = clock - (count ? past[count - 1].ticks_after : 0);
    pthread_mutex_unlock(&lock);
    return time < latest ? time : latest;
}

static void thaw(void)
{
    store_state(clock_ticks() - session.pause.frozen_at, 0);
    session.pause.changes++;
    uint64_t resumed_at = atomic_fetch_add(&session.pause.frozen_at, margin());
    alert_threads(resumed_at);
    session.pause.ticks = clock_ticks() - session.pause.frozen_at;
    remember((struct past_pause){session.pause.frozen_at, session.pause.ticks});
    session.pause.frozen_at = 0;
}

static bool change(bool to_paused, bool for_good)
{
    struct recorder *self = own_recorder;
    if (self)
        readings_hold(self);
    struct excursion excursion = excursion_begin();
    pthread_mutex_lock(&lock);
    bool is_possible = !has_ended && session.state == SESSION_RECORDING;
    bool changes = is_possible && to_paused != (session.pause.frozen_at != 0);
    if (changes && to_paused)
        freeze();
    else if (changes)
        thaw();
    has_ended |= for_good;
    pthread_mutex_unlock(&lock);
    excursion_end(excursion);
    if (self && changes) {
        readings_restart(self);
        catch_up(self);
    }
    return for_good ? is_possible : changes;
}

bool pauses_pause(void)
{
    return change(true, false);
}

bool pauses_resume(void)
{
    return change(false, false);
}

bool pauses_end(void)
{
    return change(true, true);
}

// Only its owner can drain a ring, and an idle one may not be back for long.
void pauses_flush(void)
{
    recorder_flush();
    struct excursion excursion = excursion_begin();
    pthread_mutex_lock(&lock);
    for (struct recorder *other = threads; other; other = other->pause.next)
        if (other != own_recorder && other->ring_home == session.folders.shared &&
            ring_back_up(&session.folders, other->thread))
            other->has_backup = true;
    pthread_mutex_unlock(&lock);
    excursion_end(excursion);
}
