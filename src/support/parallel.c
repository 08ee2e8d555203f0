#include "support/parallel.h"

#include <glib.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

enum {
    // Waking a thread can take as long as a round does.
    SPIN_US = 500,
};

// Jobs are dealt out in turn, so that each finds its data in the cache from the last round. A
// worker that has done its share takes what is left of the others'.
struct worker {
    _Atomic size_t unclaimed;
    size_t share;
    struct crew *crew;
    GThread *thread; // NULL for the caller, or if it could not be started
    uint64_t round;  // that it has seen
    char apart[64];
};

struct crew {
    _Atomic uint64_t round;
    _Atomic size_t unfinished;
    _Atomic bool is_dismissed;
    // These, and the shares, stay as they are for as long as a job is unfinished.
    parallel_job *job;
    void *data;

    _Atomic unsigned sleepers;
    GMutex lock;
    GCond changed;
    size_t count;
    struct worker workers[];
};

static bool has_news(struct worker *self)
{
    return self->crew->round != self->round || self->crew->is_dismissed;
}

static bool has_finished(struct worker *self)
{
    return !self->crew->unfinished;
}

static void await(struct worker *self, bool (*condition)(struct worker *))
{
    struct crew *crew = self->crew;
    for (gint64 end = g_get_monotonic_time() + SPIN_US; g_get_monotonic_time() < end;) {
        if (condition(self))
            return;
        g_thread_yield();
    }
    g_mutex_lock(&crew->lock);
    crew->sleepers++;
    while (!condition(self))
        g_cond_wait(&crew->changed, &crew->lock);
    crew->sleepers--;
    g_mutex_unlock(&crew->lock);
}

static void wake(struct crew *crew)
{
    if (!crew->sleepers)
        return;
    g_mutex_lock(&crew->lock);
    g_cond_broadcast(&crew->changed);
    g_mutex_unlock(&crew->lock);
}

static void take_jobs(struct worker *self)
{
    struct crew *crew = self->crew;
    self->round = crew->round;
    size_t done = 0;
    for (size_t step = 0; step < crew->count; step++) {
        size_t number = ((size_t)(self - crew->workers) + step) % crew->count;
        struct worker *owner = &crew->workers[number];
        for (size_t left; (left = owner->unclaimed);)
            if (atomic_compare_exchange_weak(&owner->unclaimed, &left, left - 1)) {
                crew->job(number + (owner->share - left) * crew->count, crew->data);
                done++;
            }
    }
    if (done && (crew->unfinished -= done) == 0)
        wake(crew);
}

static void *help(void *data)
{
    for (struct worker *self = data; !self->crew->is_dismissed; await(self, has_news))
        take_jobs(self);
    return NULL;
}

// A job may hold a few descriptors.
size_t parallel_workers(void)
{
    cpu_set_t cpus[8];
    struct rlimit descriptors = {0};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    size_t usable =
        sched_getaffinity(0, sizeof cpus, cpus) == 0 ? (size_t)CPU_COUNT_S(sizeof cpus, cpus) : 1;
    return MAX(1, MIN(usable, descriptors.rlim_cur / 8));
}

struct crew *crew_new(size_t workers)
{
    struct crew *crew = g_malloc0(sizeof *crew + workers * sizeof *crew->workers);
    crew->count = workers;
    g_mutex_init(&crew->lock);
    g_cond_init(&crew->changed);
    for (size_t i = 0; i < workers; i++) {
        crew->workers[i].crew = crew;
        if (i)
            crew->workers[i].thread = g_thread_try_new(NULL, help, &crew->workers[i], NULL);
    }
    return crew;
}

void crew_run(struct crew *crew, size_t count, parallel_job *job, void *data)
{
    crew->job = job;
    crew->data = data;
    crew->unfinished = count;
    for (size_t i = 0; i < MIN(count, crew->count); i++) {
        crew->workers[i].share = (count - i - 1) / crew->count + 1;
        crew->workers[i].unclaimed = crew->workers[i].share;
    }
    crew->round++;
    wake(crew);
    take_jobs(crew->workers);
    await(crew->workers, has_finished);
}

void crew_free(struct crew *crew)
{
    crew->is_dismissed = true;
    wake(crew);
    for (size_t i = 0; i < crew->count; i++)
        if (crew->workers[i].thread)
            g_thread_join(crew->workers[i].thread);
    g_mutex_clear(&crew->lock);
    g_cond_clear(&crew->changed);
    g_free(crew);
}

void parallel_for(size_t count, parallel_job *job, void *data)
{
    struct crew *crew = crew_new(count > 1 ? MIN(count, parallel_workers()) : 1);
    crew_run(crew, count, job, data);
    crew_free(crew);
}
