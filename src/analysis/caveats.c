#include "analysis/caveats.h"

#include "support/text.h"

#include <errno.h>
#include <unistd.h>

static void note_refusals(const struct recording *recording)
{
    const struct process_info *info = &recording->info;
    g_autoptr(GString) refused = g_string_new("");
    for (uint32_t i = 0; i < info->registration_count; i++)
        if (info->registrations[i].matters && answer_is_refusal(info->registrations[i].answer))
            g_string_append_printf(refused, "%s%s", refused->len ? ", " : "",
                                   info->registrations[i].callback);
    if (refused->len)
        recording_note(recording,
                       "The runtime refused these callbacks, so their events are missing: %s.",
                       refused->str);
}

static void note_unseen_waits(const struct recording *recording)
{
    bool barriers = recording_has_callback(recording, "sync_region") ||
                    recording_has_callback(recording, "sync_region_wait");
    bool locks = recording_has_callback(recording, "mutex_acquired");
    if (!barriers || !locks)
        recording_note(recording, "%s were not recorded, so waiting for them counts as work.",
                       barriers ? "Locks"
                       : locks  ? "Barriers"
                                : "Barriers and locks");
}

const char *caveats_hidden_waits(const struct profile *profile, const struct construct *loop)
{
    if (construct_detail(loop, "doacross_sinks"))
        return "doacross waits";
    // A run that was cut short lacks blocks too.
    uint64_t blocks = construct_detail(loop, "ordered_blocks");
    bool skips =
        blocks && blocks < loop->iterations && loop->shares->len > 1 && profile->is_complete;
    return skips ? "the waits of iterations that skip their ordered block" : NULL;
}

static void note_hidden_waits(const struct profile *profile)
{
    for (guint i = 0; i < profile->constructs.rows->len; i++) {
        const struct construct *loop = profile->constructs.rows->pdata[i];
        const char *waits = caveats_hidden_waits(profile, loop);
        if (waits) {
            g_autofree char *label = construct_label(loop);
            recording_note(profile->recording,
                           "The runtime doesn't report %s, as in %s. They count as "
                           "work, so the efficiency is too high.",
                           waits, label);
            return;
        }
    }
}

static void note_gcc(const struct recording *recording)
{
    for (size_t i = 0; i < recording->module_count; i++)
        if (g_str_has_prefix(basename(recording->modules[i].path), "libgomp"))
            recording_note(recording,
                           "GCC's code ran on libomp. It can't show static loops, masked, flush or "
                           "where a single ends: their time counts in the construct around them. "
                           "Sections can look like loops, and all barriers look alike.");
}

static void note_module_without_lines(const struct recording *recording, const struct place *place)
{
    // The kernel adds this to the path of a program that was gone before OpenMP started.
    const char *mark = place->lacks_binary ? g_strrstr(place->module, " (deleted)") : NULL;
    g_autofree char *path =
        mark ? g_strndup(place->module, (size_t)(mark - place->module)) : g_strdup(place->module);
    g_autofree char *name = g_path_get_basename(path);
    if (!place->lacks_binary) {
        recording_note(recording, "For source lines, build %s with -g.", name);
        return;
    }
    const char *cause = access(path, R_OK) == 0 ? "was rebuilt or replaced after it was loaded"
                        : errno == ENOENT       ? "was deleted or moved"
                                                : "is not readable";
    recording_note(recording, "No source lines for %s: the file %s.", name, cause);
}

static void note_missing_lines(const struct profile *profile)
{
    bool is_said[2] = {false, false}; // by lacks_binary
    for (guint i = 0; i < profile->constructs.rows->len; i++) {
        const struct place *place = ((struct construct *)profile->constructs.rows->pdata[i])->place;
        if (!place->line && *place->module && !is_said[place->lacks_binary]) {
            note_module_without_lines(profile->recording, place);
            is_said[place->lacks_binary] = true;
        }
    }
    if (profile->recording->site_count >= SITE_NUMBERED_LIMIT)
        recording_note(profile->recording,
                       "The program has more than %s call sites. The rest count towards the "
                       "constructs around them.",
                       format_count(SITE_NUMBERED_LIMIT - SITE_FIRST).text);
}

static void note_cut(const struct run *run)
{
    if (!run->join || !run->is_summed)
        return;
    const char *cause = run->cut_cause == 0 ? "the recording reached OMPSCOPE_RECORDING_LIMIT"
                        : run->cut_cause == ENOSPC ? "the disk is too full"
                        : run->cut_cause == EFBIG  ? "the recording reached the file size limit"
                                                   : g_strerror(run->cut_cause);
    recording_note(run->recording,
                   "The timeline stops after %s: %s. The profile covers the whole run.",
                   format_duration(moment_ns(&run->timebase, run->timeline_end)).text, cause);
}

static void note_needs_timeline(const struct profile *profile)
{
    for (guint i = 0; i < profile->constructs.rows->len && !profile->run->join; i++)
        if (construct_is(profile->constructs.rows->pdata[i], "task")) {
            recording_note(
                profile->recording,
                "The tasks' critical path needs a timeline: add otf2 to OMPSCOPE_OUTPUTS.");
            return;
        }
}

static void note_tasks_from_pause(const struct profile *profile)
{
    for (guint i = 0; i < profile->constructs.rows->len && profile->run->join; i++) {
        const struct construct *task = profile->constructs.rows->pdata[i];
        if (construct_is(task, "task") && task->durations > task->count &&
            profile->recording->info.paused_ticks) {
            g_autofree char *label = construct_label(task);
            recording_note(profile->recording,
                           "Tasks that were created in a pause, as by %s, count as independent, so "
                           "the critical path can be too short.",
                           label);
            return;
        }
    }
}

static void note_conflicts(const struct run *run)
{
    if (run->join && (run->join->teams_conflict || run->join->tasks_conflict))
        recording_note(run->recording,
                       "The threads' records don't fit together, so the timeline shows %s as plain "
                       "regions.",
                       run->join->teams_conflict ? "teams and tasks" : "tasks");
}

static void note_losses(const struct profile *profile)
{
    enum {
        LONGEST_SHUTDOWN_NS = 10000000,
    };
    const struct process_info *info = &profile->recording->info;
    if (profile->run->lost_events)
        recording_note(profile->recording, "%s events are lost: %s.",
                       format_count(profile->run->lost_events).text,
                       info->loss_cause ? g_strerror((int)info->loss_cause)
                                        : "there was nowhere to store them");
    if (info->runtime_left_ns && info->runtime_left_ns + LONGEST_SHUTDOWN_NS < info->last.ns)
        recording_note(profile->recording,
                       "The runtime shut the tool down after %s, as a hard pause does. The rest "
                       "counts as serial code.",
                       format_duration(info->runtime_left_ns - info->start_ns).text);
}

static void note_never_started(const struct recording *recording)
{
    if (recording->info.began_paused && !recording->info.paused_ticks)
        recording_note(recording,
                       "The run began paused and was never started. libomp ignores "
                       "omp_control_tool until after a call such as omp_get_max_threads.");
}

void caveats_note(const struct profile *profile)
{
    note_losses(profile);
    note_never_started(profile->recording);
    note_cut(profile->run);
    note_needs_timeline(profile);
    note_tasks_from_pause(profile);
    note_conflicts(profile->run);
    note_refusals(profile->recording);
    note_unseen_waits(profile->recording);
    note_hidden_waits(profile);
    note_gcc(profile->recording);
    note_missing_lines(profile);
}
