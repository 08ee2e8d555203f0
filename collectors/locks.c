// Locks, and critical, ordered and atomic regions. A release's address can't be trusted.
#include "call_site.h"
#include "collectors.h"
#include "task_data.h"

void on_mutex_acquire(ompt_mutex_t type, unsigned hint, unsigned implementation,
                      ompt_wait_id_t lock, const void *address)
{
    struct recorder *self = recorder_in_running_task();
    if (self)
        record(self, RECORD_ACQUIRE, record_arg_from(type), call_site(self, address) | lock << 16,
               0);
}

void on_mutex_acquired(ompt_mutex_t type, ompt_wait_id_t lock, const void *address)
{
    struct recorder *self = recorder_get();
    if (!self)
        return;
    self->context.locks_held++;
    record(self, RECORD_ACQUIRED, 0, 0, 0);
}

void on_mutex_released(ompt_mutex_t type, ompt_wait_id_t lock, const void *address)
{
    struct recorder *self = recorder_in_running_task();
    if (!self)
        return;
    self->context.locks_held -= self->context.locks_held > 0;
    record(self, RECORD_RELEASED, record_arg_from(type), lock << 16, 0);
}

void on_nest_lock(ompt_scope_endpoint_t endpoint, ompt_wait_id_t lock, const void *address)
{
    struct recorder *self = recorder_get();
    if (self)
        record_untimed(self, RECORD_NEST_LOCK, endpoint == ompt_scope_begin, 0);
}

void on_lock_init(ompt_mutex_t type, unsigned hint, unsigned implementation, ompt_wait_id_t lock,
                  const void *address)
{
    struct recorder *self = recorder_get();
    if (self)
        record_untimed(self, RECORD_LOCK_INIT, record_arg_from(type),
                       call_site(self, address) | lock << 16);
}

void on_lock_destroy(ompt_mutex_t type, ompt_wait_id_t lock, const void *address)
{
    struct recorder *self = recorder_in_running_task();
    if (self)
        record(self, RECORD_LOCK_DESTROY, record_arg_from(type), lock << 16, 0);
}
