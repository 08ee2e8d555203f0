#include "analysis/profile.h"

#include "analysis/caveats.h"
#include "analysis/findings/blame.h"
#include "analysis/findings/findings.h"

#include <signal.h>

// A worker in a closing barrier may be idle; if it isn't, its primary is in the region too. Where
// a thread was whose last events are lost is not known.
static bool is_any_construct_open(const struct run *run)
{
    for (size_t i = 0; !run->recording->info.lost_events && i < run->thread_count; i++) {
        const struct thread_run *thread = &run->threads[i];
        if (thread->is_whole && !thread->at_end.has_ended && thread->at_end.kind != KIND_NONE &&
            !thread->replay->is.is_helper && thread->replay->is.thread_type != THREAD_WORKER)
            return true;
    }
    return false;
}

struct profile *profile_new(const struct run *run)
{
    struct profile *profile = g_new0(struct profile, 1);
    profile->run = run;
    profile->recording = run->recording;
    profile->lines = lines_find(run);
    profile->constructs = constructs_merge(run, profile->lines);
    profile->efficiency = efficiency_of(run);
    profile->is_complete =
        run->recording->info.ending == ENDING_EXIT && !is_any_construct_open(run);
    profile->wall_ns = moment_ns(&run->timebase, run->end);
    for (size_t i = 0; i < run->thread_count; i++) {
        const struct progress *thread = &run->threads[i].replay->is;
        profile->events += thread->events;
        for (int repair = 0; repair < REPAIR_COUNT; repair++)
            profile->repairs[repair] += thread->repairs[repair];
    }
    profile->task_graph = task_graph_of(run, &profile->constructs);
    profile->offload = offload_of(run, profile->lines, &profile->constructs);
    profile->counts = counts_merge(run, &profile->constructs);
    profile->frames = stack_frames_open(run->recording, run->symbols);
    profile->call_tree =
        call_tree_merge(run, &profile->constructs, profile->lines, profile->frames);
    profile->hot_spots = hot_spots_merge(run, &profile->constructs, profile->frames);
    blame_constructs(profile);
    profile->findings = findings_list(profile);
    caveats_note(profile);
    return profile;
}

void profile_free(struct profile *profile)
{
    g_array_unref(profile->hot_spots);
    call_tree_free(&profile->call_tree);
    stack_frames_close(profile->frames);
    counts_free(&profile->counts);
    constructs_free(&profile->constructs);
    g_array_unref(profile->task_graph.lines);
    g_array_unref(profile->lock_blame);
    g_array_unref(profile->barrier_blame);
    g_array_unref(profile->findings);
    offload_free(&profile->offload);
    lines_free(profile->lines);
    g_free(profile);
}

uint64_t profile_timeline_ns(const struct profile *profile)
{
    const struct run *run = profile->run;
    return run->join ? moment_ns(&run->timebase, run->timeline_end) : 0;
}

char *profile_describe_ending(const struct profile *profile)
{
    const struct process_info *info = &profile->recording->info;
    if (profile->recording->is_running)
        return g_strdup("is still running");
    if (info->ending == ENDING_EXIT)
        return g_strdup_printf(ENDING_WITH_STATUS "%u%s", info->ending_code,
                               profile->is_complete ? "" : " inside an OpenMP construct");
    if (info->ending == ENDING_QUICK_EXIT)
        return g_strdup_printf("left by _exit or exec, and ended with status %u",
                               info->ending_code);
    if (info->ending == ENDING_UNKNOWN)
        return g_strdup(profile->recording->is_on_this_host
                            ? "was killed, or left by _exit or exec"
                            : "was killed, or is still running on another host");
    const char *name = sigabbrev_np((int)info->ending_code);
    return name ? g_strdup_printf("was ended by SIG%s", name)
                : g_strdup_printf("was ended by signal %u", info->ending_code);
}
