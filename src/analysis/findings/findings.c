#include "analysis/findings/findings.h"

#include "analysis/caveats.h"
#include "analysis/costs.h"
#include "analysis/findings/blame.h"
#include "analysis/findings/contention.h"
#include "analysis/findings/data_movement.h"
#include "analysis/findings/oversubscription.h"
#include "analysis/findings/schedules.h"
#include "support/order.h"
#include "support/text.h"

#include <inttypes.h>

#define SMALLEST_GAIN 0.02 // of the wall time
#define SMALLEST_GAIN_NS 1e6

// Each fills in `finding`, but for its place, and returns true if it has one for the construct.
// `finding->gain_ns` comes filled in, from the blame that the table below names.
typedef bool finder(const struct profile *profile, const struct construct *construct,
                    struct finding *finding);

bool gain_matters(double gain_ns, uint64_t wall_ns)
{
    return gain_ns >= MAX(SMALLEST_GAIN_NS, SMALLEST_GAIN * (double)wall_ns);
}

// GCC's sections come as a dynamic loop with an iteration for each.
static bool may_be_sections(const struct profile *profile, const struct construct *loop)
{
    bool is_from_gcc = false;
    for (guint i = 0; i < profile->constructs.rows->len; i++)
        is_from_gcc |=
            construct_detail(profile->constructs.rows->pdata[i], "invoked_by_program") > 0;
    return is_from_gcc && construct_detail(loop, "dynamic") && loop->chunks == loop->iterations;
}

static char *advise_more_iterations(const struct profile *profile, const struct construct *loop)
{
    return g_strdup(may_be_sections(profile, loop)
                        ? "if these are sections, split them; if a loop, try collapse(2)"
                        : "try collapse(2), or share out an inner loop");
}

// Not the total, as a thread may be in only some of the teams.
static double work_each_time(const struct thread_share *share)
{
    return (double)share_work_ns(share) / (double)MAX(1, share->entries);
}

static double own_teams_wait_ns(const struct construct *construct)
{
    return construct->blame_ns[BLAME_UNEVEN] - construct->inner_idle_ns - construct->outer_wait_ns;
}

// For a construct in which the threads' totals are about even.
static const char *describe_lateness(const struct construct *construct)
{
    if (construct_is(construct, "teams"))
        return "some teams take longer than others";
    if (construct->has_nested_teams)
        return "some threads' nested teams take longer than others";
    bool is_repeated =
        construct->count > (construct->gives & GIVES_TEAM_SIZE ? 1 : construct->shares->len);
    return is_repeated ? "a different thread is late each time"
                       : "threads wait for each other, with about equal work in all";
}

static char *describe_spread(const struct construct *construct)
{
    const double largest_told = 100;
    struct spread spread = construct_spread(construct);
    for (guint i = 0; i < construct->shares->len; i++) {
        struct thread_share share = g_array_index(construct->shares, struct thread_share, i);
        spread.most = work_each_time(&share) > work_each_time(&spread.most) ? share : spread.most;
        spread.least =
            work_each_time(&share) < work_each_time(&spread.least) ? share : spread.least;
    }
    double ratio = work_each_time(&spread.most) / MAX(1, work_each_time(&spread.least));
    if (construct_uneven_ns(construct) < own_teams_wait_ns(construct) / 2)
        return g_strdup_printf("%s: %s", construct->kind, describe_lateness(construct));
    if (ratio > largest_told)
        return g_strdup_printf("%s: thread %u has the most work, thread %u next to none",
                               construct->kind, spread.most.thread, spread.least.thread);
    return g_strdup_printf("%s: thread %u works %.*fx as long as thread %u", construct->kind,
                           spread.most.thread, ratio < 1.1 ? 2 : 1, ratio, spread.least.thread);
}

// True if iterations of equal cost would lose as much, so that no schedule helps.
static bool is_indivisible(const struct construct *loop)
{
    const double noise = 1.25;
    uint64_t count = (uint64_t)(loop_blamed_iterations(loop, BLAME_UNEVEN) + 0.5);
    uint64_t team = MAX(1, loop->blamed_team);
    uint64_t empty_turns = (team - count % team) % team;
    return count && own_teams_wait_ns(loop) <= noise * (double)construct_spread(loop).work_ns *
                                                   (double)empty_turns / (double)count;
}

static bool comes_from_taskloop(const struct profile *profile, const struct construct *task)
{
    return constructs_have_beside(&profile->constructs, task, "taskloop");
}

// Too few are deferred to occupy the team, whatever their size, and they wait for no dependences.
static bool are_undeferred(const struct profile *profile, const struct construct *task)
{
    uint64_t undeferred = construct_detail(task, "undeferred");
    return task->count < undeferred + MIN(undeferred, profile->efficiency.most_at_once) &&
           !constructs_have_beside(&profile->constructs, task, "taskwait");
}

static char *advise_on_tasks(const struct profile *profile, const struct construct *task,
                             const char *otherwise)
{
    if (are_undeferred(profile, task))
        return g_strdup("they are undeferred: check the if and final clauses");
    return g_strdup(comes_from_taskloop(profile, task) ? "raise num_tasks, or lower grainsize"
                                                       : otherwise);
}

static const char *advise_even_shares(const struct construct *construct)
{
    if (construct_is(construct, "sections"))
        return "split the longest sections, or share out the work inside them";
    if (construct_is(construct, "distribute") || construct_is(construct, "teams"))
        return "try dist_schedule(static, N) with small chunks";
    // GCC's static loops give no events.
    return construct_detail(construct, "invoked_by_program")
               ? "try schedule(dynamic) on its loops, or use tasks"
               : "share the work out with a dynamic loop or tasks";
}

static bool find_load_imbalance(const struct profile *profile, const struct construct *construct,
                                struct finding *finding)
{
    if (construct_is_serial(construct) || construct_is(construct, "reduction") ||
        caveats_hidden_waits(profile, construct))
        return false;
    if (construct_is(construct, "task")) {
        finding->cause = g_strdup_printf("task: threads wait for the last ones, of up to %s",
                                         format_duration(construct->max_ns).text);
        finding->advice =
            advise_on_tasks(profile, construct, "split the long tasks, or create them first");
        return true;
    }
    double iterations = loop_blamed_iterations(construct, BLAME_UNEVEN);
    if (construct_is_loop(construct) && is_indivisible(construct)) {
        finding->cause =
            g_strdup_printf("%s: %.0f iterations don't divide among %" PRIu64 " threads",
                            construct->kind, iterations, construct->blamed_team);
        finding->advice = advise_more_iterations(profile, construct);
        return true;
    }
    finding->cause = describe_spread(construct);
    if (!construct_is(construct, "loop")) {
        finding->advice = g_strdup(advise_even_shares(construct));
        return true;
    }
    bool is_replayed;
    g_autofree char *schedule = schedule_advice(profile, construct, &is_replayed);
    bool is_finest =
        iterations < (double)construct->blamed_team + 0.5 ||
        (construct_detail(construct, "dynamic") && construct->chunks >= construct->iterations);
    finding->advice =
        is_finest
            ? g_strdup_printf("split the longest iterations%s, or run them first",
                              may_be_sections(profile, construct) ? " or sections" : "")
            : g_strdup_printf("try %s%s", schedule, is_replayed ? ", the best in a replay" : "");
    return true;
}

static bool find_too_few_iterations(const struct profile *profile,
                                    const struct construct *construct, struct finding *finding)
{
    double count = loop_blamed_iterations(construct, BLAME_FEW_ITERATIONS);
    finding->cause = g_strdup_printf("%s: %.0f %s%s for %" PRIu64 " threads", construct->kind,
                                     count, construct_is_loop(construct) ? "iteration" : "section",
                                     count < 1.5 ? "" : "s", construct->blamed_team);
    finding->advice = construct_is_loop(construct) ? advise_more_iterations(profile, construct)
                                                   : g_strdup("split the sections, or use tasks");
    return true;
}

static bool find_serial_construct(const struct profile *profile, const struct construct *construct,
                                  struct finding *finding)
{
    (void)profile;
    if (construct_is(construct, "reduction")) {
        finding->cause = g_strdup("reduction: threads wait while their results are combined");
        finding->advice = g_strdup(ADVICE_FOR_REDUCTION);
        return true;
    }
    if (!construct_is_serial(construct))
        return false;
    finding->cause = g_strdup_printf("%s: one thread works while the others wait", construct->kind);
    finding->advice = g_strdup("share its work out, or overlap it with other work");
    return true;
}

static bool find_serial_code(const struct profile *profile, const struct construct *region,
                             struct finding *finding)
{
    const double *blame = region->blame_ns;
    double before = blame[BLAME_SERIAL_BEFORE], after = blame[BLAME_SERIAL_AFTER];
    uint32_t threads = profile->efficiency.most_at_once;
    if (!gain_matters((double)finding->gain_ns - MIN(before, region->start_up_ns) / threads,
                      profile->wall_ns))
        return false;
    if (blame[BLAME_SMALL_TEAM] > before + after) {
        finding->cause = g_strdup_printf("%s: runs on %.3g of %u threads", region->kind,
                                         construct_mean_team(region), threads);
        finding->advice = g_strdup("check its if and num_threads clauses");
        return true;
    }
    const char *side = after < before / 10 ? "before" : before < after / 10 ? "after" : "around";
    finding->cause =
        g_strdup_printf("%s of serial code %s this region",
                        format_duration((uint64_t)((before + after) / (threads - 1))).text, side);
    finding->advice = g_strdup("run that code in parallel too");
    return true;
}

static bool find_critical_path(const struct profile *profile, const struct construct *task,
                               struct finding *finding)
{
    uint64_t on_path = task->time_ns;
    for (guint i = 0; i < profile->task_graph.lines->len; i++)
        if (g_array_index(profile->task_graph.lines, struct path_line, i).construct == task)
            on_path = g_array_index(profile->task_graph.lines, struct path_line, i).ns;
    g_autofree char *part =
        profile->run->is_summed
            ? g_strdup_printf(" in the first %s",
                              format_duration(profile_timeline_ns(profile)).text)
            : g_strdup("");
    finding->cause = g_strdup_printf("task: %s on the critical path%s, few others ready",
                                     format_duration(on_path).text, part);
    finding->advice = advise_on_tasks(profile, task,
                                      construct_detail(task, "with_dependences")
                                          ? "loosen the dependences, or split these tasks"
                                          : "wait for tasks later, or split these");
    return true;
}

// More work than this is no fine grain, whatever the runtime seems to take.
static double coarse_grain_ns(const struct construct *construct)
{
    if (construct_is(construct, "task"))
        return TINY_TASK_NS;
    if (construct_is_loop(construct))
        return loop_tiny_chunk_ns(construct);
    return (double)(GRAIN_FACTOR * longest_barrier(SLOW_BARRIER_NS, construct->blamed_team)) / 4;
}

static bool find_fine_grain(const struct profile *profile, const struct construct *construct,
                            struct finding *finding)
{
    double work = construct->grain_work_ns / MAX(1, construct->grains);
    double needed =
        construct->blame_ns[BLAME_RUNTIME] / MAX(1, construct->grains) * (double)GRAIN_FACTOR;
    bool is_task = construct_is(construct, "task");
    if (construct->grains == 0 || work >= needed || work > coarse_grain_ns(construct))
        return false;
    struct figure each = format_duration((uint64_t)work),
                  enough = format_duration((uint64_t)needed);
    if (construct_is_loop(construct)) {
        finding->cause =
            g_strdup_printf("loop: chunks of %s are too short for the runtime", each.text);
        finding->advice = schedule_coarser(construct);
    } else if (is_task || construct->gives & GIVES_TEAM_SIZE) {
        finding->cause =
            g_strdup_printf("%s: %s of work each is too little", construct->kind, each.text);
        const char *change = !is_task                                  ? "merge regions"
                             : comes_from_taskloop(profile, construct) ? "raise grainsize"
                                                                       : "use a cut-off";
        finding->advice = g_strdup_printf("%s, so that each has %s or more", change, enough.text);
    } else {
        finding->cause = g_strdup_printf("barrier: only %s of work comes before each", each.text);
        finding->advice =
            g_strdup_printf("try nowait, or %s or more between barriers", enough.text);
    }
    return true;
}

static const struct {
    const char *kind;
    enum blame first, last;
    bool is_upper_bound;
    finder *find;
} finders[] = {
    {"load_imbalance", BLAME_UNEVEN, BLAME_UNEVEN, false, find_load_imbalance},
    {"too_few_iterations", BLAME_FEW_ITERATIONS, BLAME_FEW_ITERATIONS, true,
     find_too_few_iterations},
    {"serial_code", BLAME_UNEVEN, BLAME_UNEVEN, false, find_serial_construct},
    {"serial_code", BLAME_SERIAL_BEFORE, BLAME_SMALL_TEAM, false, find_serial_code},
    {"lock_contention", BLAME_HOLDING, BLAME_HOLDING, true, contention_find},
    {"critical_path", BLAME_PATH, BLAME_PATH, true, find_critical_path},
    {"fine_grain", BLAME_RUNTIME, BLAME_RUNTIME, true, find_fine_grain},
};

bool finding_matters(const struct finding *finding, uint64_t wall_ns)
{
    return !finding->place || gain_matters((double)finding->gain_ns, wall_ns);
}

static void finding_clear(void *data)
{
    struct finding *finding = data;
    g_free(finding->cause);
    g_free(finding->advice);
    g_free(finding->variable);
}

static int largest_gain_first(const void *a, const void *b)
{
    uint64_t one = ((const struct finding *)a)->gain_ns,
             other = ((const struct finding *)b)->gain_ns;
    return DESCENDING(one, other);
}

GArray *findings_new(void)
{
    GArray *findings = g_array_new(false, false, sizeof(struct finding));
    g_array_set_clear_func(findings, finding_clear);
    return findings;
}

GArray *findings_list(const struct profile *profile)
{
    GArray *findings = findings_new();
    for (guint row = 0; row < profile->constructs.rows->len; row++) {
        const struct construct *construct = profile->constructs.rows->pdata[row];
        for (size_t i = 0; i < G_N_ELEMENTS(finders); i++) {
            double lost = 0;
            for (enum blame blame = finders[i].first; blame <= finders[i].last; blame++)
                lost += construct->blame_ns[blame];
            double gain = MIN(lost / profile->efficiency.most_at_once, (double)profile->wall_ns);
            struct finding finding = {.kind = finders[i].kind,
                                      .place = construct->place,
                                      .gain_ns = (uint64_t)MAX(0, gain + 0.5),
                                      .is_upper_bound = finders[i].is_upper_bound};
            if (gain_matters((double)finding.gain_ns, profile->wall_ns) &&
                finders[i].find(profile, construct, &finding))
                g_array_append_val(findings, finding);
        }
    }
    data_movement_find(profile, findings);
    struct finding crowded;
    if (oversubscription_find(profile, &crowded))
        g_array_append_val(findings, crowded);
    g_array_sort(findings, largest_gain_first);
    return findings;
}
