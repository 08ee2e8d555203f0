// Threads, parallel regions and their implicit tasks.
#include "call_paths.h"
#include "capture/pauses.h"
#include "collectors.h"
#include "task_data.h"

void on_thread_begin(ompt_thread_t type, ompt_data_t *thread)
{
    recorder_attach(type == ompt_thread_initial  ? THREAD_INITIAL
                    : type == ompt_thread_worker ? THREAD_WORKER
                                                 : THREAD_OTHER);
}

void on_thread_end(ompt_data_t *thread)
{
    recorder_detach();
}

void on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *region,
                       unsigned requested, int flags, const void *address)
{
    struct recorder *self = recorder_in_task(task);
    if (!self)
        return;
    unsigned site = sites_find((uintptr_t)address);
    unsigned arg = (flags & ompt_parallel_league ? FORK_LEAGUE : 0U) |
                   (flags & ompt_parallel_invoker_program ? FORK_BY_PROGRAM : 0U);
    // The runtime adds a region of its own around each team of a league.
    if (UNLIKELY(!address && self->context.league)) {
        arg = FORK_INTERNAL;
        site = id_site(self->context.league);
    } else if (is_odd(site)) {
        site = call_site_of_odd_fork(self, address, site);
    } else if (UNLIKELY(self->context.task) && arg & FORK_BY_PROGRAM) {
        site = call_site_of_fork_in_task(self, site);
    }
    self->context.fork_site = site;
    self->context.open_forks++;
    if (UNLIKELY(call_paths_are_on))
        site = call_path(self, site, frame,
                         arg & FORK_BY_PROGRAM ? PATH_END_REGION_BY_PROGRAM : PATH_END_REGION);
    self->context.region_serial = serial_after(self->context.region_serial);
    uint64_t id = id_make(site, self->thread, self->context.region_serial);
    self->context.league = arg & FORK_LEAGUE ? id : 0;
    if (!record(self, RECORD_FORK, arg, id, requested))
        id |= (uint64_t)held_back_level(&self->pause.held) << HELD_LEVEL_SHIFT;
    if (region)
        region->value = id;
}

void on_parallel_end(ompt_data_t *region, ompt_data_t *task, int flags, const void *address)
{
    struct recorder *self = recorder_get();
    if (!self)
        return;
    self->context.task = task_id(task);
    self->context.open_forks -= self->context.open_forks > 0;
    record(self, RECORD_JOIN, 0, 0, 0);
}

void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *region, ompt_data_t *task,
                      unsigned team_size, unsigned index, int flags)
{
    // An initial task alone is no reason to begin the recording of a forked child.
    bool is_initial = flags & ompt_task_initial;
    struct recorder *self = is_initial ? own_recorder : recorder_get();
    if (!self)
        return;
    if (endpoint == ompt_scope_end)
        note_running_task(self, NULL);
    self->context.task = 0;
    if (endpoint == ompt_scope_end) {
        record_region_end(self, RECORD_IMPLICIT_END, is_initial);
        self->context.is_worker &= self->context.open_forks > 0;
        return;
    }
    uint64_t id = region ? region->value : 0;
    self->context.meeting = id_serial(id) << 16;
    if (index > 0 && index < team_size) {
        self->pause.offered_level = (uint32_t)(id >> HELD_LEVEL_SHIFT);
        id &= (UINT64_C(1) << HELD_LEVEL_SHIFT) - 1;
        self->context.league = is_initial ? id : 0;
        self->context.is_worker = true;
        self->context.open_forks = 0;
        record(self, RECORD_WORKER_BEGIN, is_initial, id, (uint16_t)index | team_size << 16);
    } else if (is_initial && !self->context.league) {
        record(self, RECORD_INITIAL_BEGIN, 0, 0, 0);
    } else {
        record(self, RECORD_PRIMARY_BEGIN, 0, team_size, 0);
    }
    recorder_follow_team(self);
}
