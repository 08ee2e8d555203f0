// What begins and ends within one task: worksharing, barriers, waits and the like.
#include "call_site.h"
#include "collectors.h"
#include "task_data.h"

#define MOST_ITERATIONS ((UINT64_C(1) << 48) - 1)

// ompt_scope_beginend is both.
ALWAYS_INLINE bool begins(ompt_scope_endpoint_t endpoint)
{
    return endpoint & ompt_scope_begin;
}

ALWAYS_INLINE bool ends(ompt_scope_endpoint_t endpoint)
{
    return endpoint & ompt_scope_end;
}

static void note_taskloop(struct thread_context *context, unsigned site, int change)
{
    context->open_taskloops += (unsigned)change;
    context->taskloop.creator = context->task;
    context->taskloop.site = site;
    context->taskloop.flags = 0;
}

// Of this thread's latest loop. One that holds further worksharing has too few.
static _Thread_local uint64_t chunks_taken __attribute__((tls_model("initial-exec")));

void on_work(ompt_work_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *region,
             ompt_data_t *task, uint64_t count, const void *address)
{
    struct recorder *self = recorder_in_task(task);
    if (!self)
        return;
    if (begins(endpoint)) {
        unsigned site = call_site(self, address);
        if (UNLIKELY(type == ompt_work_taskloop))
            note_taskloop(&self->context, site, +1);
        else
            chunks_taken = 0;
        record(self, RECORD_WORK_BEGIN, record_arg_from(type),
               site | (count < MOST_ITERATIONS ? count : MOST_ITERATIONS) << 16, 0);
    }
    if (ends(endpoint)) {
        if (UNLIKELY(type == ompt_work_taskloop)) {
            note_taskloop(&self->context, SITE_NONE, -1);
        } else if (chunks_taken) {
            if ((unsigned)type != WORK_LOOP_STATIC)
                record_untimed(self, RECORD_CHUNKS, 0, chunks_taken);
            chunks_taken = 0;
        }
        record(self, RECORD_WORK_END, record_arg_from(type), 0, 0);
    }
}

void on_dispatch(ompt_data_t *region, ompt_data_t *task, ompt_dispatch_t kind, ompt_data_t chunk)
{
    struct recorder *self = recorder_in_task(task);
    bool is_range = kind >= ompt_dispatch_ws_loop_chunk && kind <= ompt_dispatch_distribute_chunk;
    const ompt_dispatch_chunk_t *range = is_range ? chunk.ptr : NULL;
    if (self)
        record(self, RECORD_DISPATCH, record_arg_from(kind), range ? range->start : chunk.value,
               range ? range->iterations : 1);
}

void on_dispatch_counted(ompt_data_t *region, ompt_data_t *task, ompt_dispatch_t kind,
                         ompt_data_t chunk)
{
    chunks_taken += kind == ompt_dispatch_ws_loop_chunk || kind == ompt_dispatch_iteration;
}

ALWAYS_INLINE void record_scope(ompt_scope_endpoint_t endpoint, enum record_type begin,
                                enum record_type end, unsigned arg, const ompt_data_t *task,
                                const void *address)
{
    struct recorder *self = recorder_in_task(task);
    if (self && begins(endpoint))
        record(self, begin, arg,
               begin == RECORD_MASKED_BEGIN ? call_site(self, address)
                                            : call_site_if_given(self, address),
               0);
    if (self && ends(endpoint))
        record(self, end, arg, 0, 0);
}

void on_masked(ompt_scope_endpoint_t endpoint, ompt_data_t *region, ompt_data_t *task,
               const void *address)
{
    record_scope(endpoint, RECORD_MASKED_BEGIN, RECORD_MASKED_END, 0, task, address);
}

ALWAYS_INLINE unsigned sync_type(ompt_sync_region_t type)
{
    return (unsigned)type < SYNC_TASKWAIT_DEPEND ? type : 0;
}

// A region's last barrier has no address on workers.
ALWAYS_INLINE unsigned sync_site(const struct recorder *self, unsigned type, const void *address)
{
    static const unsigned may_close = 1U << SYNC_BARRIER_OLD | 1U << SYNC_BARRIER_IMPLICIT_OLD |
                                      1U << SYNC_BARRIER_PARALLEL | 1U << SYNC_BARRIER_TEAMS;
    return !address && may_close >> type & 1 ? SITE_NONE : call_site(self, address);
}

static __attribute__((noinline)) void record_sync_carefully(struct recorder *self, unsigned type,
                                                            ompt_scope_endpoint_t endpoint,
                                                            ompt_data_t *task, const void *address)
{
    struct untied_task *untied = type == SYNC_TASKGROUP ? untied_task(task) : NULL;
    note_running_task(self, task);
    if (begins(endpoint)) {
        unsigned site = sync_site(self, type, address);
        record(self, RECORD_SYNC_BEGIN, type, site, 0);
        if (untied)
            untied_taskgroup_begin(untied, site);
    }
    if (ends(endpoint)) {
        if (untied)
            untied_taskgroup_end(self, untied);
        record(self, RECORD_SYNC_END, type, 0, 0);
    }
}

void on_sync_region(ompt_sync_region_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *region,
                    ompt_data_t *task, const void *address)
{
    static const unsigned inner_barriers = 1U << SYNC_BARRIER_EXPLICIT |
                                           1U << SYNC_BARRIER_IMPLEMENTATION |
                                           1U << SYNC_BARRIER_WORKSHARE;
    struct recorder *self = recorder_get();
    unsigned arg = sync_type(type);
    if (!self)
        return;
    if (UNLIKELY(self->context.task & ID_UNTIED || endpoint > ompt_scope_end)) {
        record_sync_carefully(self, arg, endpoint, task, address);
    } else if (endpoint == ompt_scope_begin) {
        record(self, RECORD_SYNC_BEGIN, arg, sync_site(self, arg, address), 0);
    } else if (arg == SYNC_BARRIER_PARALLEL) {
        record_region_end(self, RECORD_SYNC_END, arg);
    } else {
        // Older runtimes have one kind for all implicit barriers, and no region for the last.
        bool has_met = inner_barriers >> arg & 1 || (arg <= SYNC_BARRIER_IMPLICIT_OLD && region);
        self->context.meeting += has_met;
        record(self, RECORD_SYNC_END, arg, 0, 0);
        if (has_met)
            recorder_follow_team(self);
    }
}

void on_sync_wait(ompt_sync_region_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *region,
                  ompt_data_t *task, const void *address)
{
    record_scope(endpoint, RECORD_WAIT_BEGIN, RECORD_WAIT_END, sync_type(type), task, address);
}

// The other sync regions are all wait. A taskgroup also holds the code that creates its tasks.
void on_taskgroup_wait(ompt_sync_region_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *region,
                       ompt_data_t *task, const void *address)
{
    if (UNLIKELY(type == ompt_sync_region_taskgroup) && begins(endpoint))
        on_sync_wait(type, ompt_scope_begin, region, task, NULL);
}

void on_reduction(ompt_sync_region_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *region,
                  ompt_data_t *task, const void *address)
{
    record_scope(endpoint, RECORD_REDUCTION_BEGIN, RECORD_REDUCTION_END, 0, task, address);
}

void on_flush(ompt_data_t *thread, const void *address)
{
    struct recorder *self = recorder_in_running_task();
    if (self)
        record(self, RECORD_FLUSH, 0, call_site(self, address), 0);
}

void on_cancel(ompt_data_t *task, int flags, const void *address)
{
    struct recorder *self = flags & ompt_cancel_activated ? recorder_in_task(task) : recorder_get();
    if (self)
        record(self, RECORD_CANCEL, 0,
               (flags & ompt_cancel_activated ? call_site(self, address) : SITE_NONE) |
                   (unsigned)flags << 16,
               0);
}

void on_error(ompt_severity_t severity, const char *message, size_t length, const void *address)
{
    struct recorder *self = recorder_in_running_task();
    if (self)
        record(self, RECORD_ERROR, severity == ompt_fatal, call_site(self, address), 0);
}
