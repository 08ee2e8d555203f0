// Matches workers with the regions that they work in.
#include "join/imbalance.h"
#include "join/sweep.h"

enum {
    // No thread can be more than a barrier or two ahead of another.
    OPEN_STRETCHES = 4,
};

struct member {
    struct swept_thread *thread;
    reply_place reply;
    uint64_t wake_up; // from the fork to its begin, until its first stretch has counted that
    uint64_t barriers;
    uint64_t done_at, gone_by;
    struct stretch last_stretch;
    uint16_t index;
    bool in_barrier;
};

struct region {
    uint64_t id, serial;
    uint64_t forked_at, ended_at;
    struct swept_thread *primary;
    struct region *outer_fork;           // on the same thread
    struct region *parent;               // until the team is known
    struct region *first_waiting, *next; // for this one's team to be known; or among the spare
    struct member *members;
    uint32_t count, capacity;
    uint32_t size; // 0 until the primary has begun
    uint32_t working;
    uint32_t team;
    bool has_ended, is_waiting;
    uint64_t first_stretch;
    struct stretch_tally stretches[OPEN_STRETCHES];
};

static struct membership *innermost_membership(const struct swept_thread *thread)
{
    GArray *stack = thread->memberships;
    return stack->len ? &g_array_index(stack, struct membership, stack->len - 1) : NULL;
}

void regions_fork(struct sweep *sweep, struct swept_thread *thread, const struct question *fork)
{
    struct region *region = sweep->spare_regions ? sweep->spare_regions : g_new0(struct region, 1);
    sweep->spare_regions = region->next;
    const struct membership *outer = innermost_membership(thread);
    region->id = fork->subject;
    region->serial = ++sweep->regions_forked;
    region->forked_at = fork->time;
    region->primary = thread;
    region->outer_fork = thread->innermost;
    region->parent = outer ? outer->region : NULL;
    region->count = region->size = region->team = 0;
    region->has_ended = false;
    region->first_stretch = 0;
    thread->innermost = region;
}

static void close_stretch(struct sweep *sweep, struct region *region)
{
    struct stretch_tally *tally = &region->stretches[region->first_stretch++ % OPEN_STRETCHES];
    if (tally->threads)
        sweep->join->imbalance += tally_take_imbalance(tally);
}

static struct stretch with_idle(struct stretch stretch, uint64_t idle)
{
    return (struct stretch){stretch.idle + idle, stretch.stalled + idle};
}

static void retire_if_over(struct sweep *sweep, struct region *region)
{
    if (!region->has_ended || !region->team || region->working)
        return;
    struct stretch_tally last = {0};
    for (const struct member *member = region->members; member < region->members + region->count;
         member++) {
        struct reply reply = {.team = region->team,
                              .until = MIN(region->ended_at, member->gone_by),
                              .since = region->forked_at};
        replies_amend(member->thread->replies, member->reply, ASK_TEAM_BEGIN, &reply);
        if (member->thread->lingers.region == region)
            member->thread->lingers.region = NULL;
        uint64_t wait =
            member->in_barrier && reply.until > member->done_at ? reply.until - member->done_at : 0;
        tally_add(&last, with_idle(member->last_stretch, member->wake_up + wait), 1);
    }
    for (int i = 0; i < OPEN_STRETCHES; i++)
        close_stretch(sweep, region);
    if (id_site(region->id) != SITE_RUNTIME)
        sweep->join->imbalance += tally_take_imbalance(&last);
    region->next = sweep->spare_regions;
    sweep->spare_regions = region;
}

// Ranks follow the indices, less those of workers that never began.
static uint32_t intern_team(struct sweep *sweep, const struct region *region, uint32_t parent)
{
    uint32_t slots = 0;
    for (uint32_t i = 0; i < region->count; i++)
        slots = MAX(slots, region->members[i].index + 1U);
    struct team *team = g_alloca(sizeof *team + (slots + region->count) * sizeof *team->threads);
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
    return teams_intern(sweep, team, &region->primary->last_team);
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
    region->team = intern_team(sweep, region, region->parent ? region->parent->team : 0);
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
    const struct swept_thread *primary =
        id_thread(id) < sweep->numbers ? sweep->by_number[id_thread(id)] : NULL;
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

void regions_begin(struct sweep *sweep, struct swept_thread *thread, const struct question *begin)
{
    bool is_worker = begin->index != 0;
    struct region *region =
        is_worker ? region_to_work_in(sweep, thread, begin->subject) : thread->innermost;
    reply_place reply = replies_add(thread->replies, ASK_TEAM_BEGIN, (struct reply){0});
    struct membership membership = {region, region ? region->count : 0, is_worker};
    g_array_append_val(thread->memberships, membership);
    if (!region)
        return;
    if (region->count == region->capacity)
        region->members =
            g_renew(struct member, region->members, region->capacity += region->capacity + 2);
    region->members[region->count++] =
        (struct member){.thread = thread,
                        .reply = reply,
                        .wake_up = is_worker ? begin->time - region->forked_at : 0,
                        .gone_by = UINT64_MAX,
                        .index = begin->index};
    region->working++;
    thread->last_region = MAX(thread->last_region, region->serial);
    if (!is_worker)
        region->size = MAX(1, begin->team_size);
    if (region->size && region->count >= region->size)
        settle_team(sweep, region);
}

void regions_barrier(struct sweep *sweep, struct swept_thread *thread, const struct question *end)
{
    const struct membership *membership = innermost_membership(thread);
    struct region *region = membership ? membership->region : NULL;
    if (!region)
        return;
    struct member *member = &region->members[membership->slot];
    uint64_t number = member->barriers++;
    if (number >= region->first_stretch + OPEN_STRETCHES)
        close_stretch(sweep, region);
    if (number >= region->first_stretch)
        tally_add(&region->stretches[number % OPEN_STRETCHES],
                  with_idle(end->stretch, member->wake_up), 1);
    member->wake_up = 0;
}

void regions_end(struct sweep *sweep, struct swept_thread *thread, const struct question *end)
{
    struct membership membership = *innermost_membership(thread);
    g_array_set_size(thread->memberships, thread->memberships->len - 1);
    struct region *region = membership.region;
    if (!region)
        return;
    struct member *member = &region->members[membership.slot];
    member->done_at = end->time;
    member->in_barrier = end->in_barrier;
    member->last_stretch = end->stretch;
    if (membership.is_worker) {
        thread->lingers = membership;
        sweep->join->teams_conflict |= region->has_ended && end->time > region->ended_at;
    } else {
        region->has_ended = true;
        region->ended_at = end->time;
        thread->innermost = region->outer_fork;
        settle_team(sweep, region);
    }
    region->working--;
    retire_if_over(sweep, region);
}

void regions_stop_lingering(struct swept_thread *thread, uint64_t time)
{
    thread->lingers.region->members[thread->lingers.slot].gone_by = time;
    thread->lingers.region = NULL;
}

uint64_t regions_scope(struct sweep *sweep, struct swept_thread *thread)
{
    const struct membership *membership = innermost_membership(thread);
    if (membership)
        return membership->region ? membership->region->serial : 0;
    uint32_t *solo_team = &thread->joined->solo_team;
    if (!*solo_team) {
        struct team *team = g_alloca(sizeof *team + sizeof *team->threads);
        *team = (struct team){.size = 1};
        team->threads[0] = thread->index;
        *solo_team = teams_intern(sweep, team, &thread->last_team);
    }
    return UINT64_MAX - thread->index;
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
