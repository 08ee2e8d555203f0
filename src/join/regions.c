// Matches workers with the regions that they work in.
#include "join/sweep.h"

static struct region *region_new(struct sweep *sweep, struct swept_thread *thread, uint64_t id,
                                 uint32_t key)
{
    struct region *region = sweep->spare_regions ? sweep->spare_regions : g_new0(struct region, 1);
    sweep->spare_regions = region->next;
    region->id = id;
    region->serial = ++sweep->regions_forked;
    region->key = key;
    region->primary = thread;
    region->parent = thread->scope->region;
    region->is_outermost = thread->scope == thread->scopes;
    region->count = region->size = region->team = 0;
    region->has_ended = false;
    region->first_open = 1;
    region->span = region->work = region->stalled = region->imbalance = region->delay.ticks = 0;
    return region;
}

static void region_retire(struct sweep *sweep, struct region *region)
{
    region->next = sweep->spare_regions;
    sweep->spare_regions = region;
}

void regions_fork(struct sweep *sweep, struct swept_thread *thread, const struct question *fork)
{
    struct region *region = region_new(sweep, thread, fork->subject, fork->extra);
    region->forked_at = region->begun_at = fork->time;
    region->outer_fork = thread->innermost;
    thread->innermost = region;
}

static uint64_t end_of_part(const struct region *region, const struct member *member)
{
    return MIN(region->ended_at, member->gone_by);
}

// Its last member has ended, and the primary too.
static void account(struct sweep *sweep, struct region *region)
{
    for (struct member *member = region->members; member < region->members + region->count;
         member++) {
        sweep->join->teams_conflict |= member->done_at > region->ended_at;
        uint64_t until = end_of_part(region, member);
        uint64_t rest = until - MIN(until, member->done_at);
        // A worker that was not seen to reach the barrier has worked until the end.
        uint64_t wait = member->in_barrier ? rest : 0;
        member_leg(member)->work += rest - wait;
        member->thread->unseen_work += rest - wait;
        member_leg(member)->lost.idle += wait;
        member_leg(member)->lost.stalled += wait;
        if (member->thread->lingers.region == region)
            member->thread->lingers.region = NULL;
    }
    stretches_finish(sweep, region);
}

static void retire_if_over(struct sweep *sweep, struct region *region)
{
    if (!region->has_ended || !region->team || region->working)
        return;
    for (const struct member *member = region->members; member < region->members + region->count;
         member++)
        reply_amend(member->thread->replies, member->reply, ASK_TEAM_BEGIN,
                    (struct reply){.value = region->team,
                                   .until = end_of_part(region, member),
                                   .since = region->forked_at});
    region_retire(sweep, region);
}

static bool is_team_of(const struct team *team, const struct region *region, uint32_t parent)
{
    bool is_same = team && team->parent == parent && team->size == region->count;
    for (const struct member *member = region->members;
         is_same && member < region->members + region->count; member++)
        is_same =
            member->index < team->size && team->threads[member->index] == member->thread->index;
    return is_same;
}

// Ranks follow the indices, less those of workers that never began.
static const struct team *find_team(struct sweep *sweep, const struct region *region,
                                    uint32_t parent)
{
    uint32_t slots = 0;
    for (uint32_t i = 0; i < region->count; i++)
        slots = MAX(slots, region->members[i].index + 1U);
    g_autofree struct team *team =
        g_malloc(sizeof *team + (slots + region->count) * sizeof *team->threads);
    *team = (struct team){.parent = parent};
    memset(team->threads, 0xFF, slots * sizeof *team->threads);
    for (uint32_t i = 0; i < region->count; i++) {
        uint32_t slot = region->members[i].index;
        team->threads[team->threads[slot] == UINT32_MAX ? slot : slots++] =
            region->members[i].thread->index;
    }
    for (uint32_t slot = 0; slot < slots; slot++)
        if (team->threads[slot] != UINT32_MAX)
            team->threads[team->size++] = team->threads[slot];
    return roster_intern(sweep->roster, team);
}

// A team is known once all its members are, and the team around it.
static void settle_team(struct sweep *sweep, struct region *region)
{
    if (region->team || region->is_waiting)
        return;
    if (region->parent && !region->parent->team) {
        region->is_waiting = true;
        region->next = region->parent->first_waiting;
        region->parent->first_waiting = region;
        return;
    }
    uint32_t parent = region->parent ? region->parent->team : 0;
    if (!is_team_of(region->primary->last_team, region, parent))
        region->primary->last_team = find_team(sweep, region, parent);
    region->team = region->primary->last_team->id;
    for (struct region *inner; (inner = region->first_waiting);) {
        region->first_waiting = inner->next;
        inner->is_waiting = false;
        settle_team(sweep, inner);
        retire_if_over(sweep, inner);
    }
}

static struct region *region_to_work_in(const struct sweep *sweep,
                                        const struct swept_thread *worker, uint64_t id)
{
    const struct roster *roster = sweep->roster;
    uint32_t index = id_thread(id) < roster->numbers ? roster->indices[id_thread(id)] : 0;
    const struct swept_thread *primary = index ? &sweep->threads[index - 1] : NULL;
    struct region *region = primary && primary != worker ? primary->innermost : NULL;
    while (region && region->id != id)
        region = region->outer_fork;
    if (!region || region->team || region->is_waiting)
        return NULL;
    // Only a thread that has been in this region or a later one can be a member already.
    for (uint32_t i = 0; worker->last_region >= region->serial && i < region->count; i++)
        if (region->members[i].thread == worker)
            return NULL;
    return region;
}

bool regions_is_early(const struct sweep *sweep, const struct swept_thread *thread,
                      const struct question *question)
{
    const struct scope *scope = thread->scope;
    if (question->type == ASK_TEAM_END)
        return !scope->is_worker && scope->region && scope->region->working > 1;
    if (question->type == ASK_BARRIER_END)
        return scope->region && scope_member(scope)->stretch > scope->region->first_open;
    return question->type == ASK_TEAM_BEGIN && seat_index(question->extra) != 0 &&
           !region_to_work_in(sweep, thread, question->subject);
}

// NULL if the region is.
static inline struct member *add_member(struct sweep *sweep, struct region *region,
                                        struct swept_thread *thread, uint16_t index)
{
    struct scope *scope = scope_push(thread);
    *scope = (struct scope){.region = region, .in_team = true, .is_worker = index != 0};
    if (!region)
        return NULL;
    if (region->count == region->capacity)
        region->members =
            g_renew(struct member, region->members, region->capacity += region->capacity + 2);
    scope->slot = region->count++;
    scope->strand = strand_new(&sweep->graph, NULL);
    scope->strand->runner.thread = scope->slot;
    scope_member(scope)->thread = thread;
    scope_member(scope)->index = index;
    return scope_member(scope);
}

void regions_begin(struct sweep *sweep, struct swept_thread *thread, const struct question *begin)
{
    bool is_worker = seat_index(begin->extra) != 0;
    struct region *region =
        is_worker ? region_to_work_in(sweep, thread, begin->subject) : thread->innermost;
    struct member *member = add_member(sweep, region, thread, seat_index(begin->extra));
    if (!member)
        return;
    member->reply = begin->detail;
    member->gone_by = UINT64_MAX;
    stretches_begin(member, is_worker ? begin->time - region->forked_at : 0);

    region->working++;
    thread->last_region = MAX(thread->last_region, region->serial);
    if (!is_worker) {
        region->size = MAX(1, seat_team_size(begin->extra));
        region->begun_at = begin->time;
    }
    if (region->size && region->count >= region->size)
        settle_team(sweep, region);
}

void regions_end(struct sweep *sweep, struct swept_thread *thread, const struct question *end)
{
    struct scope *scope = thread->scope--;
    struct region *region = scope->region;
    if (!region)
        return;
    struct member *member = scope_member(scope);
    member->done_at = end->time;
    member->in_barrier = end->extra;
    stretches_arrive(sweep, scope, end);
    strand_free(&sweep->graph, scope->strand);
    if (scope->is_worker) {
        thread->lingers.region = region;
        thread->lingers.slot = scope->slot;
    } else {
        region->has_ended = true;
        region->ended_at = end->time;
        thread->innermost = region->outer_fork;
        settle_team(sweep, region);
    }
    if (--region->working == 0 && region->has_ended)
        account(sweep, region);
    retire_if_over(sweep, region);
}

void regions_stop_lingering(struct swept_thread *thread, uint64_t time)
{
    thread->lingers.region->members[thread->lingers.slot].gone_by = time;
    thread->lingers.region = NULL;
}

struct region *regions_borrow(struct sweep *sweep, const struct region *lent)
{
    struct region *region =
        region_new(sweep, sweep_thread(sweep, lent->primary->index), lent->id, lent->key);
    region->size = lent->size;
    for (uint32_t slot = 0; slot < lent->count; slot++) {
        struct swept_thread *thread = sweep_thread(sweep, lent->members[slot].thread->index);
        stretches_begin(add_member(sweep, region, thread, lent->members[slot].index), 0);
    }
    stretches_move_to(region, lent->first_open);
    return region;
}

void regions_give_back(struct sweep *sweep, struct region *region)
{
    for (uint32_t slot = 0; slot < region->count; slot++) {
        const struct scope *scope = region->members[slot].thread->scope--;
        strand_free(&sweep->graph, scope->strand);
    }
    stretches_finish(sweep, region);
    region_retire(sweep, region);
}

// Every replay has closed all that it opened, so all regions are spare by now.
void regions_finish(struct sweep *sweep)
{
    for (struct region *region; (region = sweep->spare_regions);) {
        sweep->spare_regions = region->next;
        g_free(region->members);
        g_free(region);
    }
}
