// Gives each idle tick of a stretch to the construct that caused it.
#include "join/sweep.h"

struct charge {
    struct sweep *sweep;
    struct region *region;
    const struct team_stretch *stretch;
    uint64_t number;
    uint64_t threads;
};

static struct loss *add_loss(const struct charge *charge, enum cause cause, uint64_t culprit,
                             uint64_t ticks)
{
    union loss_key key = {
        .culprit = culprit & 0xFFFFFF, .cause = cause & 0xFF, .barrier = charge->stretch->barrier};
    struct loss *loss = tables_entry(&charge->sweep->join->losses, key.whole);
    loss->ticks += ticks;
    loss->largest_team = MAX(loss->largest_team, charge->threads);
    return loss;
}

static const struct leg *leg_of(const struct charge *charge, uint32_t slot)
{
    const struct leg *leg = &charge->region->members[slot].legs[charge->number % OPEN_STRETCHES];
    return leg->number == charge->number ? leg : NULL;
}

static uint64_t beyond(uint64_t value, uint64_t bound)
{
    return value > bound ? value - bound : 0;
}

// Splits the leg's own work by the parts of `pattern`. What is in none of them comes last.
static void add_split_work(const struct leg *leg, const struct leg *pattern, uint64_t *split)
{
    uint64_t rest = leg->work - leg->task_work;
    for (uint32_t i = 0; i < leg->part_count; i++)
        for (uint32_t j = 0; j < pattern->part_count; j++)
            if (leg->parts[i].key == pattern->parts[j].key) {
                split[j] += leg->parts[i].work;
                rest = beyond(rest, leg->parts[i].work);
            }
    split[pattern->part_count] += rest;
}

static struct loss *add_lateness(const struct charge *charge, enum cause cause, uint32_t key,
                                 uint64_t ticks)
{
    struct loss *loss = add_loss(charge, cause, key, ticks);
    loss->inner_ticks += charge->stretch->most_inner_workers * ticks;
    if (G_UNLIKELY(!charge->region->is_outermost) && cause != CAUSE_FEW)
        delay_add(&charge->region->delay, key, ticks / charge->threads);
    return loss;
}

static void add_uneven(const struct charge *charge, uint32_t key, uint32_t iterations,
                       uint64_t ticks)
{
    bool are_few = iterations && iterations < charge->threads;
    struct loss *loss = add_lateness(charge, are_few ? CAUSE_FEW : CAUSE_UNEVEN, key, ticks);
    loss->iteration_ticks += (double)iterations * (double)ticks;
}

// Returns the part of `ticks` that evening out the last arrival's nested teams would save.
static uint64_t charge_nested(const struct charge *charge, const struct delay *delay,
                              uint64_t ticks)
{
    uint64_t all = 0;
    for (uint32_t slot = 0; slot < charge->region->count; slot++)
        all += leg_of(charge, slot) ? leg_of(charge, slot)->nested.ticks : 0;
    ticks = MIN(ticks, beyond(delay->ticks * charge->threads, all));
    if (ticks)
        add_lateness(charge, CAUSE_NESTED, delay->culprit, ticks);
    return ticks;
}

// Shares `ticks` among the constructs in which the last to arrive had more work than the mean.
// False if there is none.
static bool charge_last_arrival(const struct charge *charge, uint64_t ticks)
{
    const struct leg *last = leg_of(charge, charge->stretch->origin);
    uint64_t own[MOST_PARTS + 1] = {0}, all[MOST_PARTS + 1] = {0}, total = 0;
    add_split_work(last, last, own);
    for (uint32_t slot = 0; slot < charge->region->count; slot++)
        if (leg_of(charge, slot))
            add_split_work(leg_of(charge, slot), last, all);
    for (uint32_t i = 0; i <= last->part_count; i++)
        total += own[i] = beyond(own[i] * charge->threads, all[i]);
    if (G_UNLIKELY(last->nested.ticks) && total)
        ticks -= charge_nested(charge, &last->nested, ticks);
    for (uint32_t i = 0; i <= last->part_count && total; i++) {
        uint64_t share =
            own[i] == total ? ticks : (uint64_t)((double)ticks * (double)own[i] / (double)total);
        share = MIN(share, ticks);
        if (share && i < last->part_count)
            add_uneven(charge, last->parts[i].key, last->parts[i].iterations, share);
        else if (share)
            add_uneven(charge, charge->region->key, 0, share);
        ticks -= share;
        total -= own[i];
        if (!total)
            return true;
    }
    return false;
}

static uint64_t take(uint64_t *from, uint64_t most)
{
    uint64_t taken = MIN(*from, most);
    *from -= taken;
    return taken;
}

// What the runtime may take of all threads to hand out the stretch's tasks.
static uint64_t most_handing_out(const struct charge *charge)
{
    return charge->stretch->tasks * charge->sweep->roster->grain.tiny_task * charge->threads / 4;
}

// In a tree of tasks, even the least idle thread waits: a taskwait can't run just any ready task.
// Returns what the runtime's own costs don't explain of that.
static uint64_t shared_task_wait(const struct charge *charge, uint64_t shared, uint64_t task_work)
{
    const struct region *region = charge->region;
    uint64_t fork = charge->number == 1 ? beyond(region->begun_at, region->forked_at) : 0;
    uint64_t barrier = longest_barrier(charge->sweep->roster->grain.slow_barrier, charge->threads);
    uint64_t wait = beyond(shared, (fork + barrier) * charge->threads + most_handing_out(charge));
    // With no task running, the team waits for something else, such as a device.
    return MIN(wait, task_work * (charge->threads - 1));
}

// With tasks, any thread could have done most of the work, unless the graph forbade it.
static void charge_with_tasks(const struct charge *charge, const struct idleness *idleness)
{
    const struct team_stretch *stretch = charge->stretch;
    uint64_t task_work = 0, threads = charge->threads,
             tiny = charge->sweep->roster->grain.tiny_task;
    for (uint32_t slot = 0; slot < charge->region->count; slot++)
        task_work += leg_of(charge, slot) ? leg_of(charge, slot)->task_work : 0;
    uint64_t idle = idleness->uneven + idleness->shared;
    uint64_t starved = beyond(threads * stretch->heaviest.length, idleness->work);
    uint64_t by_own_code = beyond(threads * (stretch->heaviest.length - idleness->path_task_work),
                                  idleness->work - task_work);
    uint64_t task = row_key(KIND_TASK, stretch->task_site);

    // Creating a task counts as its creator's work, so tiny ones look like serial code.
    bool are_tiny = task_work < stretch->tasks * tiny;
    if (are_tiny) {
        uint64_t handing_out = take(&idle, most_handing_out(charge));
        add_loss(charge, CAUSE_TINY_TASKS, task, handing_out);
        take(&starved, handing_out);
        take(&by_own_code, handing_out);
    }
    uint64_t own_code = take(&idle, by_own_code);
    if (own_code)
        charge_last_arrival(charge, own_code);
    uint64_t path = take(&idle, beyond(starved, by_own_code));
    if (!are_tiny)
        path += shared_task_wait(charge, MIN(idle, idleness->shared), task_work);
    if (path && idleness->path_task_work)
        add_loss(charge, CAUSE_PATH, row_key(KIND_TASK, idleness->path_site), path);
    // The last tasks were too long to go round.
    if (idle > idleness->shared && !are_tiny)
        add_loss(charge, CAUSE_UNEVEN,
                 idleness->path_task_work ? row_key(KIND_TASK, idleness->path_site) : task,
                 idle - idleness->shared);
}

void causes_charge(struct sweep *sweep, struct region *region, uint64_t number,
                   const struct idleness *idleness)
{
    const struct team_stretch *stretch = &region->stretches[number % OPEN_STRETCHES];
    struct charge charge = {sweep, region, stretch, number, idleness->threads};
    if (stretch->tasks) {
        charge_with_tasks(&charge, idleness);
        return;
    }
    // Unevenness within the runtime's own cost is its jitter.
    bool is_uneven =
        idleness->uneven > idleness->shared && charge_last_arrival(&charge, idleness->uneven);
    uint64_t lost = idleness->shared + (is_uneven ? 0 : idleness->uneven);
    uint64_t slow = idleness->threads * sweep->roster->grain.slow_barrier;
    // The first stretch has the fork in it.
    struct loss *runtime = add_loss(&charge, CAUSE_RUNTIME,
                                    number == 1 ? region->key : stretch->barrier, MIN(lost, slow));
    if (G_UNLIKELY(lost > slow)) {
        runtime->slow_stretches++;
        runtime->slow_ticks += MIN(lost, longest_barrier(slow, idleness->threads)) - slow;
    }
    runtime->stretches++;
    runtime->work += idleness->work;
    runtime->executions += number > 1 || stretch->barrier == region->key;
}
