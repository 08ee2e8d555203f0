// Adds up each stretch between a team's barriers: its idle time and its heaviest path.
#include "join/imbalance.h"
#include "join/sweep.h"

static void start_leg(struct member *member, uint64_t number, uint64_t idle)
{
    member->stretch = number;
    struct leg *leg = member_leg(member);
    leg->number = number;
    leg->lost = (struct stretch){idle, idle};
    leg->work = leg->task_work = leg->nested.ticks = 0;
    leg->part_count = 0;
}

void stretches_begin(struct member *member, uint64_t wake_up)
{
    for (int i = 0; i < OPEN_STRETCHES; i++)
        member->legs[i].number = 0;
    start_leg(member, 1, wake_up);
}

void stretches_move_to(struct region *region, uint64_t number)
{
    region->first_open = number;
    for (uint32_t slot = 0; slot < region->count; slot++)
        start_leg(&region->members[slot], number, 0);
}

void stretches_part(struct sweep *sweep, struct swept_thread *thread, const struct question *part)
{
    (void)sweep;
    if (!thread->scope->region)
        return;
    struct leg *leg = member_leg(scope_member(thread->scope));
    uint32_t i = 0;
    while (i < leg->part_count && leg->parts[i].key != part->extra)
        i++;
    if (i == MOST_PARTS)
        return;
    if (i == leg->part_count) {
        leg->parts[leg->part_count++].key = part->extra;
        leg->parts[i].work = 0;
    }
    leg->parts[i].work += part->subject;
    leg->parts[i].iterations = (uint32_t)MIN(part->detail, UINT32_MAX);
}

struct path_visit {
    struct sweep *sweep;
    const struct swept_thread *owner; // of the whole path; NULL if this piece may not be on it
    uint32_t origin;
    uint64_t task_work;
};

static void visit_step(const struct step *step, void *data)
{
    struct path_visit *visit = data;
    struct sweep *sweep = visit->sweep;
    if (!step->runner.is_explicit) {
        visit->origin = step->runner.thread;
        return;
    }
    visit->task_work += step->ticks;
    ticks_add(&sweep->sites_on_path, step->runner.site, step->ticks);
    if (visit->owner && step->runner.start != NO_START)
        reply_amend(sweep->threads[step->runner.thread].replies, step->runner.start, ASK_TASK_START,
                    (struct reply){.value = ON_PATH_YES});
}

static void add_to_path(struct sweep *sweep, const struct swept_thread *owner, uint64_t key,
                        uint64_t ticks)
{
    if (owner)
        ticks_add(&sweep->join->path_rows, key_pair(owner->index, (uint32_t)key), ticks);
}

// Returns the site of the task with the most time on it.
static uint16_t follow_path(struct path_visit *visit, struct path path)
{
    struct table *sites = &visit->sweep->sites_on_path;
    path_walk(&visit->sweep->graph.paths, path, visit_step, visit);
    struct keyed_ticks most = {0};
    while (sites->count) {
        struct keyed_ticks site = *(struct keyed_ticks *)table_at(sites, sites->count - 1);
        add_to_path(visit->sweep, visit->owner, row_key(KIND_TASK, (unsigned)site.key), site.ticks);
        most = site.ticks > most.ticks ? site : most;
        table_remove(sites, sites->count - 1);
    }
    return (uint16_t)most.key;
}

// The path has `ticks` of this member's own code: all of it, or up to where it created a task.
static void add_member_to_path(struct sweep *sweep, const struct region *region,
                               const struct leg *leg, uint64_t ticks)
{
    for (uint32_t i = 0; i < leg->part_count && ticks; i++) {
        uint64_t share = MIN(ticks, leg->parts[i].work);
        add_to_path(sweep, region->primary, leg->parts[i].key, share);
        ticks -= share;
    }
    if (ticks)
        add_to_path(sweep, region->primary, region->key, ticks);
}

static struct idleness add_up_legs(struct sweep *sweep, struct region *region, uint64_t number)
{
    struct stretch_tally tally = {0};
    uint64_t work = 0;
    const struct member *end = region->members + region->count;
    for (const struct member *member = region->members; member < end; member++) {
        const struct leg *leg = &member->legs[number % OPEN_STRETCHES];
        if (leg->number == number) {
            tally_add(&tally, leg->lost, 1);
            work += leg->work;
        }
    }
    uint64_t imbalance = tally_imbalance(&tally), shared = tally.threads * tally.least.idle;
    for (const struct member *member = region->members; imbalance && member < end; member++) {
        const struct leg *leg = &member->legs[number % OPEN_STRETCHES];
        if (leg->number == number)
            member->thread->imbalance += tally_share(&tally, leg->lost, 1);
    }
    region->work += work;
    region->stalled += tally.total.stalled;
    region->imbalance += imbalance;
    sweep->join->behind_locks += tally_behind_locks(&tally);
    return (struct idleness){
        .threads = tally.threads, .work = work, .uneven = imbalance, .shared = shared};
}

static void close_stretch(struct sweep *sweep, struct region *region)
{
    uint64_t number = region->first_open++;
    struct team_stretch *stretch = &region->stretches[number % OPEN_STRETCHES];
    if (stretch->arrived && id_site(region->id) != SITE_RUNTIME) {
        struct idleness idleness = add_up_legs(sweep, region, number);
        struct path_visit visit = {sweep, region->is_outermost ? region->primary : NULL,
                                   stretch->origin, 0};
        if (stretch->heaviest.last)
            idleness.path_site = follow_path(&visit, stretch->heaviest);
        idleness.path_task_work = visit.task_work;
        stretch->origin = visit.origin < region->count ? visit.origin : 0;
        const struct leg *origin = &region->members[stretch->origin].legs[number % OPEN_STRETCHES];
        if (origin->number == number) {
            if (region->is_outermost)
                add_member_to_path(sweep, region, origin,
                                   stretch->heaviest.length - visit.task_work);
            causes_charge(sweep, region, number, &idleness);
        }
        region->span += stretch->heaviest.length;
    }
    path_release(&sweep->graph.paths, stretch->heaviest.last);
    *stretch = (struct team_stretch){0};
}

void stretches_arrive(struct sweep *sweep, struct scope *scope, const struct question *end)
{
    struct leg *leg = member_leg(scope_member(scope));
    struct team_stretch *stretch = scope_stretch(scope);
    struct path path = {strand_length(scope->strand), scope->strand->path.last};
    leg->work = scope->work + scope->task_work;
    leg->task_work = scope->task_work;
    scope->work = scope->task_work = 0;
    leg->lost.idle += end->subject;
    leg->lost.stalled += end->detail;
    if (!stretch)
        return;
    stretch->arrived++;
    stretch->barrier = end->type == ASK_BARRIER_END ? end->extra : scope->region->key;
    // Which member is heaviest can't be predicted, so without tasks there is no branch on it.
    // A tie goes to the highest index, whichever the join takes first.
    uint32_t index = scope_member(scope)->index;
    bool is_heaviest = path.length + (index >= stretch->origin_index) > stretch->heaviest.length;
    if ((path.last || stretch->heaviest.last) && is_heaviest)
        path_set(&sweep->graph.paths, &stretch->heaviest, path);
    stretch->heaviest.length = MAX(stretch->heaviest.length, path.length);
    stretch->origin += (scope->slot - stretch->origin) * is_heaviest;
    stretch->origin_index += (index - stretch->origin_index) * is_heaviest;
}

void stretches_barrier(struct sweep *sweep, struct swept_thread *thread, const struct question *end)
{
    struct scope *scope = thread->scope;
    struct region *region = scope->region;
    if (!region)
        return;
    struct member *member = scope_member(scope);
    uint64_t next = member->stretch + 1;
    stretches_arrive(sweep, scope, end);
    strand_restart(&sweep->graph, scope->strand);
    if (region->stretches[region->first_open % OPEN_STRETCHES].arrived ==
            MAX(region->size, region->count) &&
        region->size)
        close_stretch(sweep, region);
    if (next >= region->first_open + OPEN_STRETCHES)
        close_stretch(sweep, region);
    start_leg(member, next, 0);
}

// As stretches_barrier(), for any number of barriers that lay in a pause.
void stretches_skip(struct sweep *sweep, struct swept_thread *thread, const struct question *skip)
{
    struct region *region = thread->scope->region;
    if (!region)
        return;
    struct member *member = scope_member(thread->scope);
    uint64_t number = member->stretch + MAX(1, skip->extra);
    stretches_barrier(sweep, thread, skip);
    for (int i = 0; i < OPEN_STRETCHES && number >= region->first_open + OPEN_STRETCHES; i++)
        close_stretch(sweep, region);
    if (number >= region->first_open + OPEN_STRETCHES)
        region->first_open = number - OPEN_STRETCHES / 2;
    start_leg(member, number, 0);
}

void stretches_finish(struct sweep *sweep, struct region *region)
{
    for (int i = 0; i < OPEN_STRETCHES; i++) {
        const struct team_stretch *stretch =
            &region->stretches[region->first_open % OPEN_STRETCHES];
        if (stretch->arrived || stretch->tasks)
            close_stretch(sweep, region);
        else
            region->first_open++;
    }
    struct region_totals *totals = tables_entry(&sweep->join->regions, region->key);
    totals->work += region->work;
    totals->stalled += region->stalled;
    totals->imbalance += region->imbalance;
    sweep->join->imbalance += region->imbalance;
    // To what forked it, a nested region is work of the length of its span.
    if (region->is_outermost) {
        region->primary->scopes->strand->path.length += region->span;
        return;
    }
    scope_add_work(region->primary->scope, region->span);
    struct team_stretch *outer = scope_stretch(region->primary->scope);
    if (!outer || !region->count)
        return;
    outer->most_inner_workers = MAX(outer->most_inner_workers, region->count - 1);
    if (region->delay.ticks)
        delay_add(&member_leg(scope_member(region->primary->scope))->nested, region->delay.culprit,
                  region->delay.ticks);
}

void stretches_end_thread(struct sweep *sweep, struct swept_thread *thread,
                          const struct question *end)
{
    (void)end;
    strand_offer(&sweep->graph, thread->scopes->strand, &thread->heaviest_task);
    follow_path(&(struct path_visit){.sweep = sweep, .owner = thread}, thread->heaviest_task);
    thread->joined->span = thread->heaviest_task.length;
}
