#include "papi_library.h"

#include "capture/labels.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>

enum {
    NEWEST_MAJOR = 8,
    OLDEST_MAJOR = 6,
    NEWEST_MINOR = 4,
};

struct papi_library papi;

// The newest knows the most processors. Its name has the version that it insists on.
static void *open_newest(void)
{
    char name[PATH_MAX];
    for (papi.major = NEWEST_MAJOR; papi.major >= OLDEST_MAJOR; papi.major--)
        for (papi.minor = NEWEST_MINOR; papi.minor >= 0; papi.minor--) {
            snprintf(name, sizeof name, "libpapi.so.%d.%d", papi.major, papi.minor);
            void *library = dlmopen(LM_ID_NEWLM, name, RTLD_NOW);
            if (library)
                return library;
        }
    papi.major = PAPI_VERSION_MAJOR(PAPI_VERSION);
    papi.minor = PAPI_VERSION_MINOR(PAPI_VERSION);
    snprintf(name, sizeof name, PAPI_FOLDER "/libpapi.so.%d.%d", papi.major, papi.minor);
    return dlmopen(LM_ID_NEWLM, name, RTLD_NOW);
}

static bool find_functions(void *library)
{
    bool are_found = (*(void **)&papi.uselocale = dlsym(library, "uselocale"));
#define FIND(name) are_found = are_found && (*(void **)&papi.name = dlsym(library, "PAPI_" #name));
    PAPI_FUNCTIONS(FIND)
    return are_found;
}

static unsigned long thread_id(void)
{
    return (unsigned long)pthread_self();
}

bool papi_load(void)
{
    void *library = open_newest();
    if (!library || !find_functions(library)) {
        labels_warn("There are no counters, as PAPI can't be loaded: %s.", dlerror());
        return false;
    }
    papi_enter_thread();
    int status = papi.library_init(PAPI_VERSION_NUMBER(papi.major, papi.minor, 0, 0));
    if (status > 0)
        status = papi.thread_init(thread_id);
    if (status != PAPI_OK)
        labels_warn("There are no counters, as PAPI %d.%d does not start: %s.", papi.major,
                    papi.minor, papi.strerror(status));
    return status == PAPI_OK;
}

// The namespace's libc did not start this thread, and has no character tables for it until now.
void papi_enter_thread(void)
{
    papi.uselocale(LC_GLOBAL_LOCALE);
}

void papi_discard(int event_set)
{
    papi.cleanup_eventset(event_set);
    papi.destroy_eventset(&event_set);
}
