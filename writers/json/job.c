#include "job.h"

#include "analysis/efficiency.h"
#include "job_findings.h"
#include "merge.h"
#include "rows.h"
#include "support/text.h"
#include "values.h"

struct job_profile {
    uint64_t start_unix_ns, wall_ns;
    uint32_t ranks, measured_ranks;
    int last_rank;
    struct json_merge *merge;
    struct job_findings *findings;
    json_t *processes, *thread_times;
    GArray *lives; // of struct thread_time: one for each thread that a process had at once
    double available, active, balanced, useful; // time summed over threads
};

struct job_profile *job_profile_new(uint64_t start_unix_ns, uint32_t ranks)
{
    struct job_profile job = {.start_unix_ns = start_unix_ns,
                              .ranks = ranks,
                              .last_rank = -1,
                              .merge = json_merge_new(),
                              .findings = job_findings_new(),
                              .processes = json_array(),
                              .thread_times = json_array(),
                              .lives = g_array_new(false, false, sizeof(struct thread_time))};
    return g_memdup2(&job, sizeof job);
}

static json_t *describe_process(const struct job_profile *job, const struct job_process *process,
                                const json_t *profile)
{
    static const char *const copied[] = {"host",     "program", "wall_ns",   "threads",
                                         "complete", "ending",  "efficiency"};
    json_t *entry = json_pack("{so}", "process", number(json_array_size(job->processes)));
    set(entry, "name", text(process->name));
    set(entry, "rank", process->rank < 0 ? json_null() : json_integer(process->rank));
    set(entry, "pid", number(process->pid));
    set(entry, "folder", text(process->folder));
    set(entry, "start_ns", number(process->start_unix_ns - job->start_unix_ns));
    for (size_t i = 0; i < G_N_ELEMENTS(copied); i++)
        set(entry, copied[i], json_deep_copy(json_object_get(profile, copied[i])));
    return entry;
}

static void add_times(struct job_profile *job, const json_t *entry, const json_t *profile)
{
    uint64_t threads = MIN(number_at(profile, "most_threads_at_once"), THREAD_LIMIT);
    struct thread_time life = {.begin_ns = number_at(entry, "start_ns")};
    life.end_ns = life.begin_ns + number_at(entry, "wall_ns");
    job->wall_ns = MAX(job->wall_ns, life.end_ns);
    life.end_ns += number_at(profile, "paused_ns");
    for (uint64_t i = 0; i < threads; i++)
        g_array_append_val(job->lives, life);
    double time = (double)number_at(entry, "wall_ns") * (double)threads;
    job->available += time;
    job->active += time *= efficiency_at(profile, "serial");
    job->balanced += time *= efficiency_at(profile, "load_balance");
    job->useful += time * efficiency_at(profile, "scheduling");
}

static void add_process_column(json_t *profile, uint64_t process)
{
    g_autoptr(GArray) rows = profile_rows(profile);
    for (guint i = 0; i < rows->len; i++) {
        const struct profile_row *row = &g_array_index(rows, struct profile_row, i);
        set((json_t *)row->whole, "per_process",
            json_pack("{s[o] s[o] s[o] s[o] s[o]}", "process", number(process), "time_ns",
                      number(row->time_ns), "wait_ns", number(row->wait_ns), "longest_ns",
                      number(row->longest_ns), "longest_wait_ns", number(row->longest_wait_ns)));
    }
}

void job_profile_add(struct job_profile *job, const struct job_process *process, json_t *profile)
{
    uint64_t index = json_array_size(job->processes);
    json_t *entry = describe_process(job, process, profile);
    json_array_append_new(job->processes, entry);
    job->measured_ranks += process->rank > job->last_rank;
    job->last_rank = process->rank;
    job_findings_add(job->findings, process, number_at(entry, "start_ns"), profile);

    json_t *threads = json_object_get(profile, "thread_times");
    for (size_t i = 0; i < json_array_size(threads); i++)
        set(json_array_get(threads, i), "process", number(index));
    json_array_extend(job->thread_times, threads);
    set(profile, "thread_times", json_null());
    set(profile, "task_graph", json_null());
    json_object_del(profile, "pid");
    add_process_column(profile, index);
    add_times(job, entry, profile);
    json_merge_add(job->merge, profile);
}

static json_t *describe_spread(const json_t *per_process)
{
    const json_t *times = json_object_get(per_process, "time_ns");
    const json_t *processes = json_object_get(per_process, "process");
    size_t least = 0, most = 0;
    uint64_t total = 0;
    for (size_t i = 0; i < json_array_size(times); i++) {
        uint64_t time = number_of(json_array_get(times, i));
        total += time;
        least = time < number_of(json_array_get(times, least)) ? i : least;
        most = time > number_of(json_array_get(times, most)) ? i : most;
    }
    return json_pack("{sO so sO sO sO}", "min_ns", json_array_get(times, least), "mean_ns",
                     number(total / MAX(1, json_array_size(times))), "max_ns",
                     json_array_get(times, most), "min_process", json_array_get(processes, least),
                     "max_process", json_array_get(processes, most));
}

// The mean of the rates becomes their sum, as far as the processes ran at the same time.
// `indices` lists those that have a part in `object`; NULL for all.
static void add_up_rate(const struct job_profile *job, json_t *object, const json_t *indices)
{
    json_t *rate = json_object_get(json_object_get(object, "derived"), "flops_per_second");
    uint64_t first = UINT64_MAX, last = 0, total = 0;
    for (size_t i = 0; rate && i < json_array_size(indices ? indices : job->processes); i++) {
        const json_t *process =
            json_array_get(job->processes, indices ? number_of(json_array_get(indices, i)) : i);
        first = MIN(first, number_at(process, "start_ns"));
        last = MAX(last, number_at(process, "start_ns") + number_at(process, "wall_ns"));
        total += number_at(process, "wall_ns");
    }
    if (last > first)
        json_real_set(rate, json_real_value(rate) * MAX(1, (double)total / (double)(last - first)));
}

static void finish_lists(const struct job_profile *job, json_t *root)
{
    const json_t *constructs = json_object_get(root, "constructs");
    for (size_t i = 0; i < json_array_size(constructs); i++) {
        json_t *row = json_array_get(constructs, i);
        set(row, "spread", describe_spread(json_object_get(row, "per_process")));
        add_up_rate(job, row, json_object_get(json_object_get(row, "per_process"), "process"));
    }
    json_t *findings = json_object_get(root, "findings");
    job_findings_finish(job->findings, findings, job->processes, job->wall_ns);
    json_merge_sort(findings);
    // A thread's times add up to the job's wall time.
    for (size_t i = 0; i < json_array_size(job->thread_times); i++) {
        json_t *thread = json_array_get(job->thread_times, i);
        const json_t *process = json_array_get(job->processes, number_at(thread, "process"));
        set(thread, "idle_ns",
            number(number_at(thread, "idle_ns") + job->wall_ns - number_at(process, "wall_ns")));
    }
}

static json_t *describe_efficiency(const struct job_profile *job)
{
    return json_pack("{sf sf sf sf}", "parallel", efficiency_ratio(job->useful, job->available),
                     "serial", efficiency_ratio(job->active, job->available), "load_balance",
                     efficiency_ratio(job->balanced, job->active), "scheduling",
                     efficiency_ratio(job->useful, job->balanced));
}

// That of the first process that did not end normally, or else of the first that failed.
static void choose_ending(const struct job_profile *job, json_t *root)
{
    const json_t *odd = NULL;
    for (size_t i = json_array_size(job->processes); i-- > 0;) {
        const json_t *process = json_array_get(job->processes, i);
        if (json_is_false(json_object_get(process, "complete")) ||
            (json_is_true(json_object_get(root, "complete")) && exit_status_of(process) != 0))
            odd = process;
    }
    if (odd)
        set(root, "ending",
            json_sprintf("%s (%s)", string_at(odd, "ending"), string_at(odd, "name")));
}

static void add_notes(const struct job_profile *job, json_t *root, const GPtrArray *left_out)
{
    json_t *notes = json_object_get(root, "notes");
    if (job->measured_ranks < job->ranks)
        json_array_insert_new(notes, 0,
                              json_sprintf("%s of %s ranks were measured. The others have not "
                                           "used OpenMP, or can't write to this folder.",
                                           format_count(job->measured_ranks).text,
                                           format_count(job->ranks).text));
    for (guint i = 0; i < left_out->len; i++) {
        json_array_append_new(notes, text(left_out->pdata[i]));
        set(root, "complete", json_false());
        set(root, "timeline_complete", json_false());
    }
}

json_t *job_profile_finish(struct job_profile *job, const GPtrArray *notes)
{
    json_t *root = json_merge_finish(job->merge);
    uint32_t threads = most_alive(job->lives);
    finish_lists(job, root);
    add_up_rate(job, root, NULL);
    choose_ending(job, root);
    add_notes(job, root, notes);
    set(root, "start_unix_ns", number(job->start_unix_ns));
    set(root, "wall_ns", number(job->wall_ns));
    set(root, "most_threads_at_once", number(threads));
    set(root, "efficiency", describe_efficiency(job));
    set(root, "thread_times", job->thread_times);
    set(root, "ranks", number(MAX(job->ranks, job->measured_ranks)));
    set(root, "process_list", job->processes);
    g_array_unref(job->lives);
    g_free(job);
    return root;
}
