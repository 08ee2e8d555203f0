#include "analysis/findings/contention.h"

#include "analysis/findings/blame.h"
#include "analysis/findings/schedules.h"

// A loop's wait includes that of its ordered regions. NULL if there is none.
static const struct construct *loop_around(const struct profile *profile,
                                           const struct construct *ordered)
{
    const struct construct *found = NULL;
    for (guint i = 0; i < profile->constructs.rows->len; i++) {
        const struct construct *loop = profile->constructs.rows->pdata[i];
        if (construct_is(loop, "loop") &&
            loop->wait_ns > ordered->wait_ns - ordered->wait_ns / 100 &&
            (!found || loop->wait_ns < found->wait_ns))
            found = loop;
    }
    return found;
}

// The runtime doesn't tell its chunks. With large ones, a single wait takes much of the loop's
// time.
static bool has_large_chunks(const struct construct *loop, const struct construct *ordered)
{
    const double fewest_turns = 4;
    return loop_iterations(loop) >= fewest_turns * (double)loop->shares->len &&
           3 * ordered->max_ns > loop->max_ns;
}

// A thread also waits for all that comes before the ordered region in earlier iterations.
static bool explain_turns(const struct profile *profile, const struct construct *ordered,
                          struct finding *finding)
{
    const struct construct *loop = loop_around(profile, ordered);
    uint64_t held = construct_spread(ordered).work_ns;
    if (loop && has_large_chunks(loop, ordered))
        finding->advice = g_strdup(2 * held > construct_spread(loop).work_ns
                                       ? "move work out of it, and use schedule(static, 1)"
                                       : "give the loop schedule(static, 1), or drop ordered");
    else if (ordered->wait_ns > 2 * held * (profile->efficiency.most_at_once - 1))
        finding->advice = g_strdup("even out the work before it, or drop ordered");
    else
        return false;
    finding->cause = g_strdup("ordered: threads wait for earlier iterations to get here");
    return true;
}

// A small team combines its results under a lock, on the directive's own line.
static bool guards_reduction(const struct profile *profile, const struct construct *mutex)
{
    const struct constructs *all = &profile->constructs;
    return (construct_is(mutex, "critical") || construct_is(mutex, "atomic")) &&
           (constructs_have_beside(all, mutex, "parallel") ||
            constructs_have_beside(all, mutex, "loop"));
}

static char *describe_waiting(const struct profile *profile, const struct construct *holder)
{
    if (profile->run->is_summed)
        return g_strdup_printf("%s: threads wait here; naming the holder needs a timeline",
                               holder->kind);
    const struct construct *waiter = NULL;
    for (guint i = 0; i < profile->lock_blame->len && !waiter; i++)
        if (g_array_index(profile->lock_blame, struct wait_blame, i).culprit == holder)
            waiter = g_array_index(profile->lock_blame, struct wait_blame, i).waiter;
    if (!waiter || waiter == holder)
        return g_strdup_printf("%s: others wait while this line holds it", holder->kind);
    g_autofree char *where = place_label(waiter->place);
    return g_strdup_printf("%s: %s waits while this line holds it", holder->kind, where);
}

bool contention_find(const struct profile *profile, const struct construct *holder,
                     struct finding *finding)
{
    bool is_ordered = construct_is(holder, "ordered");
    if (is_ordered && explain_turns(profile, holder, finding))
        return true;
    if (guards_reduction(profile, holder)) {
        finding->cause = g_strdup("reduction: threads combine their results one at a time");
        finding->advice = g_strdup(ADVICE_FOR_REDUCTION);
        return true;
    }
    finding->cause = describe_waiting(profile, holder);
    finding->advice =
        g_strdup(is_ordered ? "move work out of the ordered region"
                            : "move work out of it, or use a reduction or finer locks");
    return true;
}
