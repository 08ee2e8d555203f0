#include "counters.h"

#include "capture/labels.h"
#include "capture/readings.h"
#include "names.h"

#include <pthread.h>
#include <sys/resource.h>

static struct counter_names names;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // for all but reading
static bool is_inherited, is_loaded;
static unsigned descriptors;

// Stopping an inherited event set would stop the parent's, so a child leaves that PAPI alone.
static void forget_parent(void)
{
    pthread_mutex_init(&lock, NULL);
    is_inherited = true;
}

// Each counter of each thread takes one, and the program needs its own.
static bool has_descriptors(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (descriptors + names.count <= limit.rlim_cur / 2)
        return true;
    labels_warn("Some threads have no counters: they would take over half of the %ju descriptors "
                "that the program may open. Raise `ulimit -n`.",
                (uintmax_t)limit.rlim_cur);
    return false;
}

static bool start_counting(int *event_set)
{
    papi_enter_thread();
    *event_set = PAPI_NULL;
    int status = papi.create_eventset(event_set);
    for (unsigned i = 0; i < names.count && status == PAPI_OK; i++)
        status = papi.add_named_event(*event_set, names.for_papi[i]);
    if (status == PAPI_OK && (status = papi.start(*event_set)) == PAPI_OK)
        return true;
    labels_warn("Some threads have no counters: %s.", papi.strerror(status));
    papi_discard(*event_set);
    papi.unregister_thread();
    return false;
}

static unsigned open_counters(int *event_set)
{
    pthread_mutex_lock(&lock);
    if (is_inherited)
        is_loaded = papi_load();
    is_inherited = false;
    unsigned count = is_loaded && has_descriptors() && start_counting(event_set) ? names.count : 0;
    descriptors += count;
    pthread_mutex_unlock(&lock);
    return count;
}

static bool read_counters(int event_set, long long *values)
{
    return papi.read(event_set, values) == PAPI_OK;
}

static void close_counters(int event_set)
{
    long long values[COUNTER_LIMIT];
    pthread_mutex_lock(&lock);
    papi.stop(event_set, values);
    papi_discard(event_set);
    papi.unregister_thread();
    descriptors -= names.count;
    pthread_mutex_unlock(&lock);
}

void counters_start(const char *list)
{
    static const struct counter_source source = {open_counters, read_counters, close_counters};
    if (!(is_loaded = papi_load()))
        return;
    counter_names_choose(&names, list);
    pthread_atfork(NULL, NULL, forget_parent);
    if (names.count)
        readings_enable(&source);
}
