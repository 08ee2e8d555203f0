#include "command/results/job_outputs.h"

#include "command/results/export.h"
#include "command/results/outputs.h"
#include "command/results/report.h"
#include "command/results/saved_profile.h"
#include "load/abandoned.h"
#include "otf2/merge.h"
#include "output_files.h"
#include "support/progress.h"
#include "support/text.h"
#include "terminal/page.h"
#include "terminal/summary_job.h"
#include "json/job.h"
#include "json/profile.h"
#include "json/rows.h"

// The job's outputs that are put together from the same output of each process.
enum {
    OUTPUTS_FROM_PARTS = OUTPUT_OTF2 | OUTPUT_FOLDED,
};

struct merged {
    GArray *processes; // of struct job_process
    // The folder of a process that has lost its part of the output, and can't make it again.
    const char *lacks_trace, *lacks_folded;
};

static unsigned missing_parts(const char *job, const struct job_process *process, unsigned needed)
{
    g_autofree char *folded =
        g_build_filename(job, process->folder, output_file(OUTPUT_FOLDED), NULL);
    if (needed & OUTPUT_OTF2 && trace_has_part(job, process))
        needed &= ~(unsigned)OUTPUT_OTF2;
    if (needed & OUTPUT_FOLDED && g_file_test(folded, G_FILE_TEST_IS_REGULAR))
        needed &= ~(unsigned)OUTPUT_FOLDED;
    return needed;
}

// What a process has converted itself is not converted again. NULL if it can't be.
static json_t *profile_of(const char *job, const struct job_process *process, unsigned wanted,
                          struct merged *merged)
{
    g_autofree char *results = g_build_filename(job, process->folder, NULL);
    unsigned needed = wanted & OUTPUTS_FROM_PARTS;
    if (process->has_recording && !(process->outputs & OUTPUTS_WITH_TIMELINE))
        needed &= ~(unsigned)OUTPUT_OTF2;
    unsigned missing = missing_parts(job, process, needed);
    json_t *profile =
        !missing && recording_is_reported(results) ? saved_profile_peek(results) : NULL;
    if (profile)
        return profile;
    bool is_whole = process->has_recording && report_member(results, needed);
    profile = saved_profile_peek(results);
    if (profile && !is_whole && missing & OUTPUT_OTF2)
        merged->lacks_trace = process->folder;
    if (profile && !is_whole && missing & OUTPUT_FOLDED)
        merged->lacks_folded = process->folder;
    return profile;
}

static uint64_t first_start(const GArray *processes)
{
    uint64_t start = UINT64_MAX;
    for (guint i = 0; i < processes->len; i++)
        start = MIN(start, g_array_index(processes, struct job_process, i).start_unix_ns);
    return start;
}

// Fills `merged` with the processes that are in it.
static json_t *merge_profiles(const char *job, const GArray *processes, GPtrArray *notes,
                              unsigned wanted, struct merged *merged)
{
    uint32_t places;
    job_read_size(job, &places);
    struct job_profile *sum = job_profile_new(first_start(processes), places > 1 ? places : 0);
    for (guint i = 0; i < processes->len; i++) {
        const struct job_process *process = &g_array_index(processes, struct job_process, i);
        json_t *profile = profile_of(job, process, wanted, merged);
        if (profile) {
            job_profile_add(sum, process, profile);
            g_array_append_val(merged->processes, *process);
        } else {
            g_ptr_array_add(notes, g_strdup_printf("%s could not be reported, and is left out.",
                                                   process->folder));
        }
        progress_begin("merging processes", processes->len);
        progress_advance(i + 1);
    }
    progress_end();
    return job_profile_finish(sum, notes);
}

// Late ranks and running processes only add to a job. If it has less than its earlier results,
// those are all that is left of the whole.
static bool refuse_if_shrunk(const char *job, const json_t *profile, const GArray *processes)
{
    g_autoptr(json_t) earlier = saved_profile_peek(job);
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < processes->len; i++)
        g_hash_table_add(
            folders, g_utf8_make_valid(g_array_index(processes, struct job_process, i).folder, -1));
    const json_t *listed = json_object_get(earlier, "process_list");
    g_autofree char *lost = NULL;
    for (size_t i = 0; !lost && i < json_array_size(listed); i++)
        if (!g_hash_table_contains(folders, string_at(json_array_get(listed, i), "folder")))
            lost = g_strdup(string_at(json_array_get(listed, i), "folder"));
    uint64_t before = number_at(earlier, "events"), now = number_at(profile, "events");
    if (!lost && now < before)
        lost = g_strconcat(format_count(before - now).text, " of its events", NULL);
    if (lost)
        outputs_say_decayed("job", job, lost);
    return lost;
}

// Returns `output`, or 0 after a message. Takes `failure` over, which is NULL for none.
static unsigned settle(enum output output, char *failure)
{
    if (!failure)
        return output;
    print_error("%s", failure);
    g_free(failure);
    return 0;
}

static unsigned write_trace(const char *job, const struct merged *merged, uint64_t start,
                            const json_t *profile)
{
    if (merged->lacks_trace)
        return settle(OUTPUT_OTF2, output_describe_gap(OUTPUT_OTF2, merged->lacks_trace));
    g_autoptr(GError) error = NULL;
    bool is_written =
        trace_merge(job, merged->processes, start, number_at(profile, "wall_ns"), &error);
    return settle(OUTPUT_OTF2,
                  is_written ? NULL : output_describe_failure(OUTPUT_OTF2, error->message));
}

// Flame graph tools add up the lines that have the same stack.
static unsigned write_folded(const char *job, const struct merged *merged)
{
    if (merged->lacks_folded)
        return settle(OUTPUT_FOLDED, output_describe_gap(OUTPUT_FOLDED, merged->lacks_folded));
    g_autoptr(GString) all = g_string_new("");
    bool has_any = false;
    for (guint i = 0; i < merged->processes->len; i++) {
        g_autofree char *path =
            g_build_filename(job, g_array_index(merged->processes, struct job_process, i).folder,
                             output_file(OUTPUT_FOLDED), NULL);
        g_autofree char *lines = NULL;
        has_any |= g_file_get_contents(path, &lines, NULL, NULL);
        g_string_append(all, lines ? lines : "");
    }
    return settle(
        OUTPUT_FOLDED,
        has_any ? output_store(job, OUTPUT_FOLDED, g_string_free(g_steal_pointer(&all), false))
                : output_describe_failure(OUTPUT_FOLDED, "no process has call paths"));
}

static unsigned write_summary(const char *job, const json_t *profile, unsigned written,
                              FILE *stream)
{
    g_autofree char *text =
        stream ? job_summary_text(profile, job, written, wants_colour(stream)) : NULL;
    bool is_printed = !stream || page_print_text(stream, text);
    unsigned stored =
        settle(OUTPUT_SUMMARY,
               output_store(job, OUTPUT_SUMMARY, job_summary_text(profile, job, written, false)));
    return is_printed ? stored : 0;
}

bool job_outputs_write(const char *job, const GArray *processes, GPtrArray *notes, unsigned wanted,
                       FILE *stream)
{
    g_autoptr(GArray) included = g_array_new(false, false, sizeof(struct job_process));
    struct merged merged = {.processes = included};
    g_autoptr(json_t) profile = merge_profiles(job, processes, notes, wanted, &merged);
    if (!included->len) {
        print_error("no process in '%s' could be reported", job);
        return false;
    }
    if (refuse_if_shrunk(job, profile, included))
        return false;
    unsigned written = 0;
    if (wanted & OUTPUT_OTF2)
        written |= write_trace(job, &merged, first_start(processes), profile);
    if (wanted & (OUTPUT_PROFILE | OUTPUTS_OF_WHOLE_JOB))
        written |= settle(OUTPUT_PROFILE, output_store(job, OUTPUT_PROFILE, profile_json(profile)));
    if (wanted & OUTPUT_FOLDED)
        written |= write_folded(job, &merged);
    written |= export_folder(job, wanted);
    if (wanted & OUTPUT_SUMMARY)
        written |= write_summary(job, profile, written, stream);
    return (written & wanted) == wanted;
}
