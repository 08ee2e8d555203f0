#include "teams.h"

#include "tasks.h"

#include <inttypes.h>

/* Rank 0 is always the same location, so a comm has one instance at a time. */
struct Team {
    const Comm *comm;
    uint64_t instance;
    uint64_t *last_instance; /* by rank */
    uint32_t begun;
    uint32_t ended;
    OTF2_LocationRef first_member;
    OTF2_TimeStamp first_begin;
};

static Membership *membership_push(Thread *thread)
{
    Membership *membership = g_new0(Membership, 1);
    membership->outer = thread->membership;
    membership->implicit = membership->current = task_new();
    thread->membership = membership;
    return membership;
}

void teams_start(Trace *trace)
{
    trace->teams = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < trace->threads->len; i++)
        membership_push(trace->threads->pdata[i]);
}

static Team *team_of(Trace *trace, const Comm *comm)
{
    Team *team = g_hash_table_lookup(trace->teams, comm);
    if (!team) {
        team = g_new0(Team, 1);
        team->comm = comm;
        team->instance = 1;
        team->last_instance = g_new0(uint64_t, comm->group->size);
        g_hash_table_insert(trace->teams, (void *)comm, team);
    }
    return team;
}

void team_fork(Trace *trace, Thread *thread)
{
    Membership *membership = thread->membership;
    if (membership->fork.open)
        REJECT(thread, "fork-nesting", "Fork directly inside another Fork");
    membership->fork.open = true;
    membership->fork.time = thread->time;
    membership->fork.depth = task_current(thread)->visits->len;
    membership->fork.team = NULL;
    trace->forks++;
}

static void check_primary(const Thread *thread, const Team *team)
{
    const Membership *outer = thread->membership;
    const Comm *comm = team->comm;
    if (!outer->fork.open || outer->fork.team)
        REJECT(thread, "team-fork", "rank 0 begins team %u without a Fork of its own", comm->id);
    if (outer->comm && comm->parent != outer->comm->id)
        REJECT(thread, "team-parent", "team %u runs inside team %u, which is not its parent",
               comm->id, outer->comm->id);
    if (!outer->comm && comm->parent != OTF2_UNDEFINED_COMM)
        REJECT(thread, "team-parent", "outermost team %u has the parent %u", comm->id,
               comm->parent);
    if (team->begun && team->first_begin < outer->fork.time)
        reject_at(team->first_member, team->first_begin, "team-interval",
                  "team %u begins before its Fork at %" PRIu64, comm->id, outer->fork.time);
}

static void check_worker(const Thread *thread, const Comm *comm, uint32_t rank)
{
    const Membership *outer = thread->membership;
    if (outer->fork.open)
        REJECT(thread, "team-fork", "rank %u begins team %u inside a Fork", rank, comm->id);
    if (outer->comm)
        REJECT(thread, "team-nesting", "rank %u begins team %u while still in team %u", rank,
               comm->id, outer->comm->id);
}

bool team_begin(Trace *trace, Thread *thread, const Comm *comm)
{
    uint32_t rank;
    if (!group_find_rank(comm->group, thread->location, &rank))
        REJECT(thread, "team-member", "the location is not a member of team %u", comm->id);
    Team *team = team_of(trace, comm);
    if (rank == 0) {
        check_primary(thread, team);
        thread->membership->fork.team = team;
    } else {
        check_worker(thread, comm, rank);
        if (team->last_instance[rank] == team->instance)
            return POSTPONE(thread, "team-interval", "team %u begins again before its Join",
                            comm->id);
    }

    if (team->begun++ == 0) {
        team->first_member = thread->location->id;
        team->first_begin = thread->time;
    }
    team->last_instance[rank] = team->instance;
    Membership *membership = membership_push(thread);
    membership->team = team;
    membership->comm = comm;
    membership->instance = team->instance;
    membership->rank = rank;
    trace->team_begins++;
    return true;
}

static void check_settled(const Thread *thread, const char *moment)
{
    const Membership *membership = thread->membership;
    if (membership->fork.open)
        REJECT(thread, "fork-nesting", "a Fork has no Join at %s", moment);
    if (membership->current != membership->implicit)
        REJECT(thread, "task-current", "the implicit task is not current at %s", moment);
    task_require_empty_stack(membership->implicit, thread->location->id, thread->time, moment);
}

void team_end(Thread *thread, const Comm *comm)
{
    Membership *membership = thread->membership;
    if (membership->comm != comm)
        REJECT(thread, "team-nesting", "team %u ends, but is not the innermost team", comm->id);
    check_settled(thread, "TeamEnd");
    membership->team->ended++;
    thread->membership = membership->outer;
    task_free(membership->implicit);
    g_free(membership);
}

bool team_join(Thread *thread)
{
    Membership *membership = thread->membership;
    if (!membership->fork.open)
        REJECT(thread, "fork-nesting", "Join without a Fork, or before the TeamEnd");
    Team *team = membership->fork.team;
    if (!team)
        REJECT(thread, "team-fork", "no team began between Fork and Join");
    if (task_current(thread)->visits->len != membership->fork.depth)
        REJECT(thread, "fork-nesting", "a region overlaps only one of Fork and Join");
    uint32_t size = team->comm->group->size;
    if (team->begun < size)
        return POSTPONE(thread, "team-attendance", "only %u of the %u members of team %u took part",
                        team->begun, size, team->comm->id);
    if (team->ended < size)
        return POSTPONE(thread, "team-interval", "%u members of team %u end after its Join",
                        size - team->ended, team->comm->id);
    team->instance++;
    team->begun = team->ended = 0;
    membership->fork.open = false;
    return true;
}

void teams_finish(const Trace *trace)
{
    for (unsigned i = 0; i < trace->threads->len; i++) {
        const Thread *thread = trace->threads->pdata[i];
        if (thread->membership->comm)
            REJECT(thread, "team-nesting", "team %u never ends", thread->membership->comm->id);
        check_settled(thread, "the end of the trace");
    }

    GHashTableIter teams;
    g_hash_table_iter_init(&teams, trace->teams);
    for (void *value; g_hash_table_iter_next(&teams, NULL, &value);) {
        const Team *team = value;
        if (team->begun)
            reject_at(team->first_member, team->first_begin, "team-attendance",
                      "rank 0 takes no part in this instance of team %u", team->comm->id);
    }
}
