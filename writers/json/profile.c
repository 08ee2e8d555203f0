#include "profile.h"

#include "analysis/findings/oversubscription.h"
#include "answers.h"
#include "measures.h"
#include "offload.h"
#include "values.h"

static json_t *describe_shares(const GArray *shares)
{
    json_t *threads = json_array(), *times = json_array(), *waits = json_array();
    for (guint i = 0; i < shares->len; i++) {
        const struct thread_share *share = &g_array_index(shares, struct thread_share, i);
        json_array_append_new(threads, number(share->thread));
        json_array_append_new(times, number(share->time_ns));
        json_array_append_new(waits, number(share->wait_ns));
    }
    return json_pack("{so so so}", "thread", threads, "time_ns", times, "wait_ns", waits);
}

static json_t *describe_construct(const struct construct *construct,
                                  const struct region_efficiency *efficiency)
{
    json_t *row = located(construct->kind, construct->place), *details = json_object();
    if (construct_name(construct))
        set(row, "name", text(construct_name(construct)));
    set(row, "module", text(construct->place->module));
    set(row, "count", number(construct->count));
    set(row, "time_ns", number(construct->time_ns));
    set(row, "wait_ns", number(construct->wait_ns));
    set(row, "min_ns", construct->knows_extremes ? number(construct->min_ns) : json_null());
    set(row, "mean_ns", number(construct_mean_ns(construct)));
    set(row, "max_ns", construct->knows_extremes ? number(construct->max_ns) : json_null());
    if (construct->gives & GIVES_ITERATIONS)
        set(row, "iterations", number(construct->iterations));
    if (construct->chunks)
        set(row, "chunks", number(construct->chunks));
    if (construct->gives & GIVES_TEAM_SIZE)
        set(row, "team_size", number(construct->largest_team));
    for (guint i = 0; i < construct->details->len; i++) {
        const struct detail *detail = &g_array_index(construct->details, struct detail, i);
        set(details, detail->name, number(detail->count));
    }
    if (efficiency)
        set(row, "efficiency",
            json_pack("{sf sf sf}", "parallel", efficiency->parallel, "load_balance",
                      efficiency->load_balance, "scheduling", efficiency->scheduling));
    set(row, "details", details);
    set(row, "per_thread", describe_shares(construct->shares));
    return row;
}

static json_t *describe_thread(const struct profile *profile, size_t index)
{
    struct thread_time time = thread_time_of(profile->run, index);
    json_t *thread = json_pack("{so ss}", "thread", number(time.thread), "type", time.type);
    set(thread, "work_ns", number(time.ns[ACTIVITY_USEFUL]));
    set(thread, "imbalance_ns", number(time.imbalance_ns));
    set(thread, "lock_wait_ns", number(time.ns[ACTIVITY_LOCK]));
    set(thread, "runtime_ns",
        number(time.ns[ACTIVITY_RUNTIME] + time.ns[ACTIVITY_WAIT] - time.imbalance_ns));
    set(thread, "idle_ns", number(time.ns[ACTIVITY_IDLE]));
    set(thread, "tool_ns", number(time.ns[ACTIVITY_TOOL]));
    set(thread, "wait_ns", number(time.ns[ACTIVITY_WAIT]));

    struct placement placement = placement_of(profile->run, index);
    if (placement.cpus) {
        set(thread, "begin_ns", number(placement.begin_ns));
        set(thread, "end_ns", number(placement.end_ns));
        set(thread, "first_cpu", number(placement.first_cpu));
        set(thread, "cpus", number(placement.cpus));
    }

    const struct whereabouts *where = &profile->run->threads[index].at_end;
    if (!profile->is_complete && !where->has_ended && kinds[where->kind].construct) {
        json_t *construct =
            located(kinds[where->kind].construct, lines_at(profile->lines, where->site));
        set(construct, "waiting", json_boolean(where->is_waiting));
        set(thread, "ended_in", construct);
    }
    return thread;
}

static json_t *describe_callbacks(const struct process_info *info)
{
    static const char *const answers[] = {
        "error", "never", "impossible", "sometimes", "sometimes_paired", "always", "not_asked"};
    json_t *callbacks = json_array();
    for (uint32_t i = 0; i < info->registration_count; i++) {
        const struct registration *row = &info->registrations[i];
        json_array_append_new(callbacks,
                              json_pack("{so so si ss sb}", "name", text(row->callback), "group",
                                        text(row->group), "priority", row->priority, "answer",
                                        answers[row->answer], "partial", row->partial));
    }
    return callbacks;
}

static json_t *describe_repairs(const struct profile *profile)
{
    static const char *const keys[REPAIR_COUNT] = {
        [REPAIR_MISSING_END] = "missing_ends",
        [REPAIR_MISSING_BEGIN] = "missing_begins",
        [REPAIR_SILENT_SUSPENSION] = "silent_suspensions",
        [REPAIR_UNKNOWN_VALUE] = "unknown_values",
        [REPAIR_UNANNOUNCED_THREAD] = "unannounced_threads",
    };
    json_t *repairs = json_object();
    for (int repair = 0; repair < REPAIR_COUNT; repair++)
        set(repairs, keys[repair], number(profile->repairs[repair]));
    return repairs;
}

static void describe_run(json_t *root, const struct profile *profile)
{
    const struct process_info *info = &profile->recording->info;
    const struct efficiency *efficiency = &profile->efficiency;
    g_autofree char *ending = profile_describe_ending(profile);
    set(root, "format", number(PROFILE_FORMAT));
    set(root, "program", text(info->program));
    set(root, "host", text(info->host));
    set(root, "pid", number(info->pid));
    set(root, "start_unix_ns", number(run_start_unix_ns(profile->run)));
    set(root, "runtime", text(info->runtime));
    set(root, "complete", json_boolean(profile->is_complete));
    set(root, "ending", text(ending));
    set(root, "timeline_complete", json_boolean(run_is_timeline_complete(profile->run)));
    set(root, "wall_ns", number(profile->wall_ns));
    set(root, "paused_ns", number(run_paused_ns(profile->run)));
    set(root, "processes", number(1));
    set(root, "threads", number(efficiency->threads));
    set(root, "most_threads_at_once", number(efficiency->most_at_once));
    set(root, "events", number(profile->events));
    set(root, "lost_events", number(run_missing_events(profile->run)));
    set(root, "efficiency",
        json_pack("{sf sf sf sf}", "parallel", efficiency->parallel, "serial", efficiency->serial,
                  "load_balance", efficiency->load_balance, "scheduling", efficiency->scheduling));
}

json_t *profile_describe(const struct profile *profile)
{
    json_t *root = json_object(), *notes = json_array(), *constructs = json_array(),
           *threads = json_array();
    describe_run(root, profile);
    for (guint i = 0; i < profile->recording->problems->len; i++)
        json_array_append_new(notes, text(profile->recording->problems->pdata[i]));
    g_autoptr(GHashTable) efficiencies = efficiency_of_regions(profile->run, &profile->constructs);
    for (guint i = 0; i < profile->constructs.rows->len; i++) {
        const struct construct *construct = profile->constructs.rows->pdata[i];
        json_t *row = describe_construct(construct, g_hash_table_lookup(efficiencies, construct));
        offload_json_add_traffic(row, profile, construct);
        json_array_append_new(constructs, row);
    }
    for (size_t i = 0; i < profile->run->thread_count; i++)
        json_array_append_new(threads, describe_thread(profile, i));
    set(root, "notes", notes);
    answers_json_add(root, profile);
    offload_json_add_devices(root, profile);
    set(root, "constructs", constructs);
    set(root, "thread_times", threads);
    measures_json_add(root, profile);
    set(root, "callbacks", describe_callbacks(&profile->recording->info));
    set(root, "repairs", describe_repairs(profile));
    return root;
}

char *profile_json(const json_t *described)
{
    g_autofree char *dump = json_dumps(described, JSON_INDENT(1) | JSON_REAL_PRECISION(12));
    return g_strconcat(dump, "\n", NULL);
}
