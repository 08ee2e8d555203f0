#include "support/parallel.h"

#include <glib.h>
#include <pthread.h>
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
    pthread_t thread;
    bool has_thread; // not the caller, nor if it could not be started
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

struct cpus {
    cpu_set_t sets[8];
};

// Empty if they can't be found out.
static struct cpus usable_cpus(void)
{
    struct cpus cpus = {0};
    sched_getaffinity(0, sizeof cpus, cpus.sets);
    return cpus;
}

// A job may hold a few descriptors.
size_t parallel_workers(void)
{
    struct cpus cpus = usable_cpus();
    struct rlimit descriptors = {0};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    return MAX(1, MIN((size_t)CPU_COUNT_S(sizeof cpus, cpus.sets), descriptors.rlim_cur / 8));
}

static size_t cpu_after(const struct cpus *cpus, size_t cpu)
{
    for (size_t left = 8 * sizeof *cpus; left > 0; left--)
        if (CPU_ISSET_S(cpu = (cpu + 1) % (8 * sizeof *cpus), sizeof *cpus, cpus->sets))
            break;
    return cpu;
}

// Left to itself, a new thread can wait 10 ms on its creator's CPU while others are idle.
static void start_on(struct worker *worker, size_t cpu, const struct cpus *usable)
{
    struct cpus first = {0};
    CPU_SET_S(cpu, sizeof first, first.sets);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof first, first.sets);
    worker->has_thread = pthread_create(&worker->thread, &attributes, help, worker) == 0 ||
                         pthread_create(&worker->thread, NULL, help, worker) == 0;
    pthread_attr_destroy(&attributes);
    if (worker->has_thread)
        pthread_setaffinity_np(worker->thread, sizeof *usable, usable->sets);
}

struct crew *crew_new(size_t workers)
{
    struct crew *crew = g_malloc0(sizeof *crew + workers * sizeof *crew->workers);
    crew->count = workers;
    g_mutex_init(&crew->lock);
    g_cond_init(&crew->changed);
    struct cpus usable = usable_cpus();
    size_t cpu = (size_t)sched_getcpu();
    for (size_t i = 0; i < workers; i++) {
        crew->workers[i].crew = crew;
        if (i)
            start_on(&crew->workers[i], cpu = cpu_after(&usable, cpu), &usable);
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
        if (crew->workers[i].has_thread)
            pthread_join(crew->workers[i].thread, NULL);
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
