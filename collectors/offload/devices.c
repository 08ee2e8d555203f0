#include "offload/devices.h"

#include "capture/labels.h"
#include "capture/sites.h"
#include "collectors.h"
#include "offload/cuda.h"
#include "offload/memory.h"

#include <pthread.h>
#include <stdlib.h>

struct device devices[DEVICE_LIMIT];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
_Thread_local uint32_t cuda_cause;

void devices_lock(void)
{
    pthread_mutex_lock(&lock);
}

void devices_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static void watch_forks(void)
{
    pthread_atfork(devices_lock, devices_unlock, devices_unlock);
}

struct device *device_see(int64_t number)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct device *device = &devices[(uint64_t)number < DEVICE_LIMIT ? number : DEVICE_LIMIT - 1];
    if (!device->is_seen) {
        pthread_once(&once, watch_forks);
        device->number = (uint32_t)(device - devices);
        device->is_seen = true;
    }
    return device;
}

unsigned device_site(const struct device *device)
{
    return sites_labelled(SITE_NONE, LABEL_DEVICE, device_label(device), NULL);
}

uint64_t device_add_busy(struct device *device, struct interval busy)
{
    if (UNLIKELY(!device->busy))
        device->busy = calloc(1, sizeof *device->busy);
    return device->busy ? cover_add(device->busy, busy) : busy.end - busy.begin;
}

static void record_event(enum device_event event, unsigned site, uint64_t bytes)
{
    struct recorder *self = recorder_get();
    if (self)
        record(self, RECORD_DEVICE, event, site_and_amount(site, bytes), 0);
}

void on_device_initialize(int number, const char *type, ompt_device_t *handle,
                          ompt_function_lookup_t lookup, const char *documentation)
{
    struct device *device = device_at(number);
    sites_set_offload_runtime((uintptr_t)__builtin_return_address(0));
    type = type ? type : "";
    // What libomptarget calls its host device, and how it begins the names of NVIDIA's.
    device->is_synchronous = strcmp(type, "generic-64bit") == 0;
    device->reports_work = strncmp(type, "sm_", 3) == 0 && cuda_start();
    record_event(DEVICE_INITIALIZE, sites_labelled(device_site(device), LABEL_NAME, 0, type), 0);
}

void on_device_finalize(int number)
{
    // The exit of a forked child is no reason to begin its recording.
    if (session.state != SESSION_RECORDING)
        return;
    struct device *device = device_at(number);
    if (device->reports_work)
        cuda_flush();
    struct recorder *self = recorder_get();
    if (self) {
        devices_lock();
        memory_release_all(self, device);
        devices_unlock();
    }
    record_event(DEVICE_FINALIZE, device_site(device), 0);
}

void on_device_load(int number, const char *file, int64_t offset, void *address_in_file,
                    size_t bytes, void *host_address, void *device_address, uint64_t module)
{
    record_event(DEVICE_LOAD, device_site(device_at(number)), bytes);
}

void on_device_unload(int number, uint64_t module)
{
    record_event(DEVICE_UNLOAD, device_site(device_at(number)), 0);
}
