#include "capture/site_log.h"

#include "capture/session.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    struct entry *next;
    size_t size;
    uint64_t bytes[];
};

// How much of the log one folder's file has.
struct copy {
    struct entry **next;
    off_t size;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *first, **end = &first;
static struct copy stored, shared;

void site_log_lock(void)
{
    pthread_mutex_lock(&lock);
}

void site_log_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static bool update(struct copy *copy, const char *folder)
{
    for (; *copy->next; copy->next = &(*copy->next)->next) {
        struct iovec part = {(*copy->next)->bytes, (*copy->next)->size};
        if (!block_write(folder, FILE_SITES, 0, &copy->size, &part, 1))
            return false;
    }
    return true;
}

static void update_copies(void)
{
    if (!update(&stored, session.folders.stored) && session.folders.shared[0])
        update(&shared, session.folders.shared);
}

const void *site_log_append(const void *bytes, size_t size)
{
    struct entry *entry = malloc(sizeof *entry + size);
    if (!entry)
        return NULL;
    *entry = (struct entry){NULL, size};
    memcpy(entry->bytes, bytes, size);
    *end = entry;
    end = &entry->next;
    if (session.state == SESSION_RECORDING)
        update_copies();
    return entry->bytes;
}

uint32_t site_log_catch_up(void)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return 0;
    update_copies();
    uint32_t count = 0;
    for (const struct entry *entry = first; entry; entry = entry->next)
        count++;
    site_log_unlock();
    return count;
}

void site_log_start_over(void)
{
    static bool watches_forks;
    if (!watches_forks)
        watches_forks = pthread_atfork(site_log_lock, site_log_unlock, site_log_unlock) == 0;
    stored = shared = (struct copy){&first, 0};
    site_log_catch_up();
}
