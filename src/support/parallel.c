#include "support/parallel.h"

#include <glib.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>

struct jobs {
    _Atomic size_t next;
    size_t count;
    void (*job)(size_t index, void *data);
    void *data;
};

static void *work(void *data)
{
    struct jobs *jobs = data;
    for (size_t index; (index = jobs->next++) < jobs->count;)
        jobs->job(index, jobs->data);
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

void parallel_for(size_t count, void (*job)(size_t index, void *data), void *data)
{
    struct jobs jobs = {.count = count, .job = job, .data = data};
    g_autoptr(GPtrArray) helpers = g_ptr_array_new();
    size_t workers = count > 1 ? MIN(count, parallel_workers()) : 1;
    for (GThread *helper;
         helpers->len + 1 < workers && (helper = g_thread_try_new(NULL, work, &jobs, NULL));)
        g_ptr_array_add(helpers, helper);
    work(&jobs);
    for (guint i = 0; i < helpers->len; i++)
        g_thread_join(helpers->pdata[i]);
}
