// Target constructs, their kernels and their maps.
#include "offload/targets.h"

#include "call_paths.h"
#include "collectors.h"
#include "offload/cuda.h"
#include "task_data.h"

#include <pthread.h>
#include <stdlib.h>

_Thread_local struct offload_thread *own_offload;
static pthread_key_t exit_watch;

static void free_thread(void *data)
{
    struct offload_thread *thread = data;
    own_offload = NULL;
    free(thread->landings);
    free(thread);
}

static void watch_exits(void)
{
    pthread_key_create(&exit_watch, free_thread);
}

struct offload_thread *offload_thread_new(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_exits);
    own_offload = calloc(1, sizeof *own_offload);
    pthread_setspecific(exit_watch, own_offload);
    return own_offload;
}

static enum operation_type type_of(ompt_target_t kind)
{
    switch (kind) {
    case ompt_target_enter_data:
    case ompt_target_enter_data_nowait:
        return OPERATION_ENTER_DATA;
    case ompt_target_exit_data:
    case ompt_target_exit_data_nowait:
        return OPERATION_EXIT_DATA;
    case ompt_target_update:
    case ompt_target_update_nowait:
        return OPERATION_UPDATE;
    default:
        return OPERATION_TARGET;
    }
}

// C passes is_device_ptr and has_device_addr items by value.
static void tie_device_pointers(struct recorder *self, struct offload_thread *thread,
                                const struct target *target)
{
    const struct offload_call *call = target->place.call;
    devices_lock();
    for (uint32_t i = 0; i < call->count; i++)
        if (call->items.types[i] & MAP_LITERAL)
            data_operations_tie(self, target->device, names_item(&thread->names, &target->place, i),
                                (uintptr_t)call->items.begins[i]);
    devices_unlock();
}

static void begin_target(struct recorder *self, struct offload_thread *thread, ompt_target_t kind,
                         int number, const void *address)
{
    struct device *device = device_at(number);
    struct target too_deep,
        *target = thread->depth < DEEPEST_TARGET ? &thread->targets[thread->depth] : &too_deep;
    thread->depth++;
    target->place = names_place(&thread->names, self, names_current_call(), address, device);
    target->device = device;
    target->type = type_of(kind);
    // libomptarget reports nowait as the plain kind, from inside a task.
    target->is_nowait = kind >= ompt_target_nowait || self->context.task & ID_TARGET;
    target->is_in_kernel = false;
    target->kernel_began = target->busy = 0;
    target->first_landing = thread->landing_count;
    unsigned site = target->place.site;
    if (UNLIKELY(call_paths_are_on))
        site = call_path_begin_target(
            self, site, target->place.call ? target->place.call->return_address : address);
    record(self, RECORD_OPERATION_BEGIN, target->type, site, 0);
    if (target->place.call && device->routine_allocations)
        tie_device_pointers(self, thread, target);
}

// With use_device_ptr or use_device_addr, a library may work on the data.
static bool lets_memory_be_used(const struct target *target)
{
    const struct offload_call *call = target->place.call;
    bool is_used = target->type == OPERATION_TARGET;
    for (uint32_t i = 0; !is_used && call && i < call->count; i++)
        is_used = call->items.types[i] & MAP_RETURN_POINTER;
    return is_used;
}

static void end_target(struct recorder *self, struct offload_thread *thread, ompt_target_t kind)
{
    const struct target *target = target_at_work(thread);
    if (target) {
        data_operations_land(self, thread, target);
        if (target->busy)
            record_tally(self, TALLY_BUSY, target->place.site, 0, target->busy);
        if (!target->kernel_began && lets_memory_be_used(target)) {
            devices_lock();
            target->device->uses++;
            devices_unlock();
        }
        if (target->device->reports_work)
            cuda_flush_if_due();
    }
    thread->depth -= thread->depth > 0;
    record(self, RECORD_OPERATION_END, type_of(kind), 0, 0);
    if (UNLIKELY(call_paths_are_on))
        call_path_end_target();
}

void on_target_emi(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                   ompt_data_t *task, ompt_data_t *target_task, ompt_data_t *target,
                   const void *address)
{
    struct recorder *self = recorder_in_running_task();
    struct offload_thread *thread = self ? offload_thread_get() : NULL;
    if (thread && endpoint != ompt_scope_end)
        begin_target(self, thread, kind, device, address);
    if (thread && endpoint != ompt_scope_begin)
        end_target(self, thread, kind);
}

void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device, ompt_data_t *task,
               ompt_id_t target, const void *address)
{
    on_target_emi(kind, endpoint, device, task, NULL, NULL, address);
}

static enum operation_type kernel_type(const struct device *device)
{
    return device->reports_work ? OPERATION_LAUNCH : OPERATION_KERNEL;
}

static void begin_kernel(struct recorder *self, struct target *target)
{
    devices_lock();
    target->device->running_kernels++;
    devices_unlock();
    target->is_in_kernel = true;
    self->context.kernel_site = target->place.site;
    cuda_attribute(target->device, target->place.site);
    target->kernel_began =
        record_timed(self, RECORD_OPERATION_BEGIN, kernel_type(target->device), target->place.site);
}

static void end_kernel(struct recorder *self, struct target *target)
{
    struct device *device = target->device;
    uint64_t now = record_timed(self, RECORD_OPERATION_END, kernel_type(device), 0);
    cuda_attribute(NULL, SITE_NONE);
    target->is_in_kernel = false;
    self->context.kernel_site = SITE_NONE;
    devices_lock();
    device->running_kernels--;
    device->uses++;
    if (!device->reports_work)
        target->busy += device_add_busy(device, (struct interval){target->kernel_began, now});
    devices_unlock();
}

void on_submit_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *data, ompt_id_t *operation,
                   unsigned teams)
{
    struct recorder *self = recorder_get();
    struct offload_thread *thread = self ? offload_thread_get() : NULL;
    if (!thread || thread->depth - 1 >= DEEPEST_TARGET)
        return;
    struct target *target = &thread->targets[thread->depth - 1];
    if (endpoint != ompt_scope_end && !target->is_in_kernel)
        begin_kernel(self, target);
    if (endpoint != ompt_scope_begin && target->is_in_kernel)
        end_kernel(self, target);
}

void on_submit(ompt_id_t target, ompt_id_t operation, unsigned teams)
{
    on_submit_emi(ompt_scope_beginend, NULL, NULL, teams);
}

void on_map_emi(ompt_data_t *data, unsigned count, void **hosts, void **addresses, size_t *sizes,
                unsigned *flags, const void *address)
{
    struct recorder *self = recorder_get();
    struct offload_thread *thread = self ? offload_thread_get() : NULL;
    const struct target *target = thread ? target_at_work(thread) : NULL;
    for (unsigned i = 0; target && i < count; i++)
        record_tally(self, TALLY_MAPPED, target->place.site, sizes[i], 0);
}

void on_map(ompt_id_t target, unsigned count, void **hosts, void **addresses, size_t *sizes,
            unsigned *flags, const void *address)
{
    on_map_emi(NULL, count, hosts, addresses, sizes, flags, address);
}
