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

static bool has_output(const char *results, enum output output)
{
    g_autofree char *path = g_build_filename(results, output_file(output), NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

// What a process has converted itself is not converted again. NULL if it can't be.
static json_t *profile_of(const char *job, const struct job_process *process, unsigned wanted)
{
    g_autofree char *results = g_build_filename(job, process->folder, NULL);
    unsigned possible =
        OUTPUT_FOLDED | (process->outputs & OUTPUTS_WITH_TIMELINE ? OUTPUT_OTF2 : 0);
    unsigned needed = wanted & possible;
    bool is_current = recording_is_reported(results) &&
                      (!(needed & OUTPUT_OTF2) || has_output(results, OUTPUT_OTF2)) &&
                      (!(needed & OUTPUT_FOLDED) || has_output(results, OUTPUT_FOLDED));
    json_t *profile = is_current ? saved_profile_peek(results) : NULL;
    if (profile)
        return profile;
    report_member(results, needed);
    return saved_profile_peek(results);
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
                              unsigned wanted, GArray *merged)
{
    uint32_t places;
    job_read_size(job, &places);
    struct job_profile *sum = job_profile_new(first_start(processes), places > 1 ? places : 0);
    for (guint i = 0; i < processes->len; i++) {
        const struct job_process *process = &g_array_index(processes, struct job_process, i);
        json_t *profile = profile_of(job, process, wanted);
        if (profile) {
            job_profile_add(sum, process, profile);
            g_array_append_val(merged, *process);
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

// Returns `output`, or 0 after a message. Takes `failure` over, which is NULL for none.
static unsigned settle(enum output output, char *failure)
{
    if (!failure)
        return output;
    print_error("%s", failure);
    g_free(failure);
    return 0;
}

static unsigned write_trace(const char *job, const GArray *merged, uint64_t start,
                            const json_t *profile)
{
    g_autoptr(GError) error = NULL;
    bool is_written = trace_merge(job, merged, start, number_at(profile, "wall_ns"), &error);
    return settle(OUTPUT_OTF2,
                  is_written ? NULL : output_describe_failure(OUTPUT_OTF2, error->message));
}

// Flame graph tools add up the lines that have the same stack.
static unsigned write_folded(const char *job, const GArray *merged)
{
    g_autoptr(GString) all = g_string_new("");
    bool has_any = false;
    for (guint i = 0; i < merged->len; i++) {
        g_autofree char *path =
            g_build_filename(job, g_array_index(merged, struct job_process, i).folder,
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
    g_autoptr(GArray) merged = g_array_new(false, false, sizeof(struct job_process));
    g_autoptr(json_t) profile = merge_profiles(job, processes, notes, wanted, merged);
    if (!merged->len) {
        print_error("no process in '%s' could be reported", job);
        return false;
    }
    unsigned written = 0;
    if (wanted & OUTPUT_OTF2)
        written |= write_trace(job, merged, first_start(processes), profile);
    if (wanted & (OUTPUT_PROFILE | OUTPUTS_OF_WHOLE_JOB))
        written |= settle(OUTPUT_PROFILE, output_store(job, OUTPUT_PROFILE, profile_json(profile)));
    if (wanted & OUTPUT_FOLDED)
        written |= write_folded(job, merged);
    written |= export_folder(job, wanted);
    if (wanted & OUTPUT_SUMMARY)
        written |= write_summary(job, profile, written, stream);
    return (written & wanted) == wanted;
}
