// The handlers of OMPT's callbacks. They only record; replay repairs what is out of order.
#pragma once

#include <omp-tools.h>

// The signatures are OMPT's, and few handlers need every argument.
#pragma GCC diagnostic ignored "-Wunused-parameter"

// regions.c
void on_thread_begin(ompt_thread_t type, ompt_data_t *thread);
void on_thread_end(ompt_data_t *thread);
void on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *region,
                       unsigned requested, int flags, const void *address);
void on_parallel_end(ompt_data_t *region, ompt_data_t *task, int flags, const void *address);
void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *region, ompt_data_t *task,
                      unsigned team_size, unsigned index, int flags);

// tasks.c
void on_task_create(ompt_data_t *parent, const ompt_frame_t *frame, ompt_data_t *task, int flags,
                    int has_dependences, const void *address);
void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next);
void on_dependences(ompt_data_t *task, const ompt_dependence_t *dependences, int count);
void on_task_dependence(ompt_data_t *source, ompt_data_t *sink);

// constructs.c
void on_work(ompt_work_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *region,
             ompt_data_t *task, uint64_t count, const void *address);
void on_dispatch(ompt_data_t *region, ompt_data_t *task, ompt_dispatch_t kind, ompt_data_t chunk);
void on_dispatch_counted(ompt_data_t *region, ompt_data_t *task, ompt_dispatch_t kind,
                         ompt_data_t chunk);
void on_masked(ompt_scope_endpoint_t endpoint, ompt_data_t *region, ompt_data_t *task,
               const void *address);
void on_sync_region(ompt_sync_region_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *region,
                    ompt_data_t *task, const void *address);
void on_sync_wait(ompt_sync_region_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *region,
                  ompt_data_t *task, const void *address);
void on_taskgroup_wait(ompt_sync_region_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *region,
                       ompt_data_t *task, const void *address);
void on_reduction(ompt_sync_region_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *region,
                  ompt_data_t *task, const void *address);
void on_flush(ompt_data_t *thread, const void *address);
void on_cancel(ompt_data_t *task, int flags, const void *address);
void on_error(ompt_severity_t severity, const char *message, size_t length, const void *address);

// control.c
int on_control_tool(uint64_t command, uint64_t modifier, void *argument, const void *address);

// locks.c
void on_mutex_acquire(ompt_mutex_t type, unsigned hint, unsigned implementation,
                      ompt_wait_id_t lock, const void *address);
void on_mutex_acquired(ompt_mutex_t type, ompt_wait_id_t lock, const void *address);
void on_mutex_released(ompt_mutex_t type, ompt_wait_id_t lock, const void *address);
void on_nest_lock(ompt_scope_endpoint_t endpoint, ompt_wait_id_t lock, const void *address);
void on_lock_init(ompt_mutex_t type, unsigned hint, unsigned implementation, ompt_wait_id_t lock,
                  const void *address);
void on_lock_destroy(ompt_mutex_t type, ompt_wait_id_t lock, const void *address);

// offload/devices.c
void on_device_initialize(int number, const char *type, ompt_device_t *handle,
                          ompt_function_lookup_t lookup, const char *documentation);
void on_device_finalize(int number);
void on_device_load(int number, const char *file, int64_t offset, void *address_in_file,
                    size_t bytes, void *host_address, void *device_address, uint64_t module);
void on_device_unload(int number, uint64_t module);

// offload/targets.c
void on_target_emi(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                   ompt_data_t *task, ompt_data_t *target_task, ompt_data_t *target,
                   const void *address);
void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device, ompt_data_t *task,
               ompt_id_t target, const void *address);
void on_submit_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *data, ompt_id_t *operation,
                   unsigned teams);
void on_submit(ompt_id_t target, ompt_id_t operation, unsigned teams);
void on_map_emi(ompt_data_t *data, unsigned count, void **hosts, void **addresses, size_t *sizes,
                unsigned *flags, const void *address);
void on_map(ompt_id_t target, unsigned count, void **hosts, void **addresses, size_t *sizes,
            unsigned *flags, const void *address);

// offload/data_operations.c
void on_data_op_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *target_task, ompt_data_t *target,
                    ompt_id_t *operation, ompt_target_data_op_t type, void *source,
                    int source_device, void *destination, int destination_device, size_t bytes,
                    const void *address);
void on_data_op(ompt_id_t target, ompt_id_t operation, ompt_target_data_op_t type, void *source,
                int source_device, void *destination, int destination_device, size_t bytes,
                const void *address);
