// Allocations, frees and copies, whether a construct causes them or a routine.
#include "capture/labels.h"
#include "collectors.h"
#include "offload/contents.h"
#include "offload/cuda.h"
#include "offload/targets.h"
#include "task_data.h"

#include <stdlib.h>

enum {
    // Of OpenMP 6.0, which omp-tools.h may not have yet.
    DATA_TRANSFER = 7,
    DATA_MEMSET = 8,
    DATA_TRANSFER_RECT = 9,
    DATA_ASYNC = 16,

    MOST_LANDINGS = 1 << 20,
};

struct side {
    uintptr_t address;
    int device;
};

static void set_sides(struct offload_thread *thread, enum operation_type type, uintptr_t host,
                      struct side device)
{
    thread->type = type;
    thread->current.host = host;
    thread->current.address = device.address;
    thread->current.device = device_at(device.device);
}

// libomptarget calls a copy between devices one from a device, so the numbers decide.
static void classify_copy(struct offload_thread *thread, unsigned kind, struct side source,
                          struct side destination)
{
    bool from_device =
        kind == ompt_target_data_transfer_from_device || device_is_seen(source.device);
    bool to_device =
        kind == ompt_target_data_transfer_to_device || device_is_seen(destination.device);
    if (from_device && to_device) {
        set_sides(thread, OPERATION_TRANSFER_PEER, 0, source);
        thread->peer = device_at(destination.device);
    } else if (from_device) {
        set_sides(thread, OPERATION_TRANSFER_FROM, destination.address, source);
    } else if (to_device) {
        set_sides(thread, OPERATION_TRANSFER_TO, source.address, destination);
    }
}

// Leaves the device NULL for what is unknown, or stays on the host.
static void classify(struct offload_thread *thread, unsigned kind, struct side source,
                     struct side destination)
{
    switch (kind) {
    case ompt_target_data_alloc:
        set_sides(thread, OPERATION_ALLOC, source.address, destination);
        break;
    case ompt_target_data_delete:
        set_sides(thread, OPERATION_FREE, 0,
                  destination.address && device_is_seen(destination.device) ? destination : source);
        break;
    case ompt_target_data_associate:
        set_sides(thread, OPERATION_ASSOCIATE, 0, destination);
        break;
    case ompt_target_data_disassociate:
        set_sides(thread, OPERATION_DISASSOCIATE, 0, destination);
        break;
    case DATA_MEMSET:
        if (device_is_seen(destination.device))
            set_sides(thread, OPERATION_MEMSET, 0, destination);
        break;
    case ompt_target_data_transfer_to_device:
    case ompt_target_data_transfer_from_device:
    case DATA_TRANSFER:
    case DATA_TRANSFER_RECT:
        classify_copy(thread, kind, source, destination);
        break;
    default:
        break;
    }
}

static bool is_host_copy(enum operation_type type)
{
    return type == OPERATION_TRANSFER_TO || type == OPERATION_TRANSFER_FROM;
}

// The host's memory that the copy's device side stands for, or 0.
static uintptr_t mirrored_by(const struct data_operation *copy, bool *is_within)
{
    devices_lock();
    const struct allocation *allocation = memory_find(copy->device, copy->address);
    uintptr_t host = allocation ? allocation->host : 0;
    *is_within = host && copy->host - host < allocation->size;
    host += host ? copy->address - allocation->address : 0;
    devices_unlock();
    return host;
}

// Of an operation on host memory, inside a construct. The runtime has buffers of its own too.
static struct variable name_in_construct(struct offload_thread *thread, struct target_place *place)
{
    const struct data_operation *operation = &thread->current;
    bool is_mapped = true;
    if (thread->type == OPERATION_TRANSFER_TO && operation->bytes == sizeof(void *)) {
        uintptr_t pointer = mirrored_by(operation, &is_mapped);
        if (pointer && !is_mapped)
            return (struct variable){.site = names_attachment(&thread->names, place, pointer),
                                     .is_descriptor = true};
    }
    struct variable variable =
        names_variable(&thread->names, place, operation->host, operation->bytes);
    if (variable.site != place->site)
        return variable;
    if (is_host_copy(thread->type))
        mirrored_by(operation, &is_mapped);
    return is_mapped ? names_firstprivate(&thread->names, place)
                     : (struct variable){.site = place->site, .is_descriptor = true};
}

static void name(struct offload_thread *thread, struct target_place *place, bool is_in_construct)
{
    struct data_operation *operation = &thread->current;
    struct variable variable = {.site = place->site};
    if (operation->host)
        variable = is_in_construct
                       ? name_in_construct(thread, place)
                       : names_variable(&thread->names, place, operation->host, operation->bytes);
    if (thread->type == OPERATION_TRANSFER_PEER)
        variable.site = sites_labelled(variable.site, LABEL_PEER, thread->peer->number, NULL);
    operation->site = variable.site;
    operation->identity = variable.identity;
    operation->is_judged = !variable.is_descriptor;
}

// A free is reported with neither its size nor its host memory.
static void begin_free(struct offload_thread *thread)
{
    struct data_operation *operation = &thread->current;
    devices_lock();
    thread->freed = memory_take(operation->device, operation->address);
    devices_unlock();
    if (thread->freed) {
        operation->host = thread->freed->host;
        operation->bytes = thread->freed->size;
    }
}

static void begin_operation(struct recorder *self, struct offload_thread *thread,
                            const void *address)
{
    struct data_operation *operation = &thread->current;
    struct target *target = target_at_work(thread);
    operation->is_for_kernel = target && target->type == OPERATION_TARGET;
    if (thread->type == OPERATION_FREE)
        begin_free(thread);
    if (target) {
        name(thread, &target->place, true);
    } else {
        struct target_place routine =
            names_place(&thread->names, self, NULL, address, operation->device);
        name(thread, &routine, false);
    }
    cuda_attribute(operation->device, operation->site);
    operation->time.begin = record_timed(self, RECORD_OPERATION_BEGIN, thread->type,
                                         site_and_amount(operation->site, operation->bytes));
}

bool data_operations_tie(struct recorder *self, const struct device *device, unsigned site,
                         uintptr_t value)
{
    const struct allocation *allocation = memory_find(device, value);
    if (!allocation || !allocation_is_from_routine(allocation))
        return false;
    record_tally(self, TALLY_DEVICE_POINTER,
                 sites_labelled(site, LABEL_POINTS_TO, allocation->site, NULL), 0, 0);
    return true;
}

// flang sends a device pointer, or a descriptor that begins with it.
static bool sends_device_pointer(struct recorder *self, const struct data_operation *copy)
{
    uintptr_t first_word;
    if (!copy->is_for_kernel || !copy->device->routine_allocations ||
        copy->bytes < sizeof first_word || copy->bytes > LARGEST_DESCRIPTOR)
        return false;
    memcpy(&first_word, (const void *)copy->host, sizeof first_word);
    return data_operations_tie(self, copy->device, copy->site, first_word);
}

static void judge_sent(struct recorder *self, const struct data_operation *copy,
                       struct fingerprint contents)
{
    if (sends_device_pointer(self, copy))
        memory_excuse(copy->device, copy->address);
    // Of two equal copies one can go, so the second doesn't also overwrite the first.
    else if (copy->is_judged && !contents_sent(self, copy, contents))
        memory_written(self, copy);
}

static void judge_fetched(struct recorder *self, const struct data_operation *copy, bool has_landed)
{
    struct fingerprint contents = has_landed ? contents_hash(self, copy) : (struct fingerprint){0};
    devices_lock();
    contents_fetched(self, copy, contents);
    devices_unlock();
}

static bool await_landing(struct offload_thread *thread)
{
    if (thread->landing_count == thread->landing_capacity) {
        size_t capacity = thread->landing_capacity ? 2 * thread->landing_capacity : 16;
        struct data_operation *landings =
            capacity <= MOST_LANDINGS ? realloc(thread->landings, capacity * sizeof *landings)
                                      : NULL;
        if (!landings)
            return false;
        thread->landings = landings;
        thread->landing_capacity = capacity;
    }
    thread->landings[thread->landing_count++] = thread->current;
    return true;
}

void data_operations_land(struct recorder *self, struct offload_thread *thread,
                          const struct target *target)
{
    for (size_t i = target->first_landing; i < thread->landing_count; i++)
        judge_fetched(self, &thread->landings[i],
                      target->device->is_synchronous || !target->is_nowait);
    thread->landing_count = target->first_landing;
}

static void follow_memory(struct recorder *self, struct offload_thread *thread)
{
    struct data_operation *operation = &thread->current;
    if (thread->type == OPERATION_ALLOC)
        memory_allocated(self, operation);
    else if (thread->type == OPERATION_FREE && thread->freed)
        memory_release(self, operation->device, thread->freed, operation->time);
    else if (thread->type == OPERATION_TRANSFER_PEER)
        operation->device->uses++;
}

// `is_done` is false if the runtime has told only that it begins.
static void end_operation(struct recorder *self, struct offload_thread *thread, bool is_done)
{
    struct data_operation *operation = &thread->current;
    struct device *device = operation->device;
    struct target *target = target_at_work(thread);
    operation->time.end = record_timed(self, RECORD_OPERATION_END, thread->type, 0);
    cuda_attribute(NULL, SITE_NONE);
    bool has_contents = operation->host && operation->bytes && is_host_copy(thread->type);
    bool is_sent = has_contents && thread->type == OPERATION_TRANSFER_TO;
    struct fingerprint contents =
        is_sent && operation->is_judged ? contents_hash(self, operation) : (struct fingerprint){0};
    uint64_t busy = 0;

    devices_lock();
    if (is_sent)
        judge_sent(self, operation, contents);
    follow_memory(self, thread);
    if (thread->type <= OPERATION_MEMSET && !device->reports_work)
        busy = device_add_busy(device, operation->time);
    devices_unlock();

    if (target)
        target->busy += busy;
    else if (busy)
        record_tally(self, TALLY_BUSY, operation->site, 0, busy);
    else if (device->reports_work)
        cuda_flush_if_due();
    if (has_contents && !is_sent && operation->is_judged && !(target && await_landing(thread)))
        judge_fetched(self, operation, is_done && device->is_synchronous);
    operation->device = NULL;
}

void on_data_op_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *target_task, ompt_data_t *target,
                    ompt_id_t *operation, ompt_target_data_op_t type, void *source,
                    int source_device, void *destination, int destination_device, size_t bytes,
                    const void *address)
{
    struct recorder *self = recorder_in_running_task();
    struct offload_thread *thread = self ? offload_thread_get() : NULL;
    if (!thread)
        return;
    unsigned kind = type < 2 * DATA_ASYNC ? type % DATA_ASYNC : 0;
    if (endpoint != ompt_scope_end) {
        if (UNLIKELY(thread->current.device))
            end_operation(self, thread, false);
        thread->current.bytes = bytes;
        classify(thread, kind, (struct side){(uintptr_t)source, source_device},
                 (struct side){(uintptr_t)destination, destination_device});
        // The bytes of a rectangle don't lie in one piece.
        if (kind == DATA_TRANSFER_RECT)
            thread->current.host = 0;
        if (thread->current.device)
            begin_operation(self, thread, address);
    }
    if (endpoint != ompt_scope_begin && thread->current.device) {
        if (thread->type == OPERATION_ALLOC)
            thread->current.address = (uintptr_t)destination;
        end_operation(self, thread, endpoint == ompt_scope_end && type == kind);
    }
}

void on_data_op(ompt_id_t target, ompt_id_t operation, ompt_target_data_op_t type, void *source,
                int source_device, void *destination, int destination_device, size_t bytes,
                const void *address)
{
    on_data_op_emi(ompt_scope_beginend, NULL, NULL, NULL, type, source, source_device, destination,
                   destination_device, bytes, address);
}
