#include "command/results/outputs.h"

#include "chrome.h"
#include "command/results/saved_profile.h"
#include "csv.h"
#include "folded.h"
#include "html/report.h"
#include "html/sketch.h"
#include "otf2/trace.h"
#include "output_files.h"
#include "support/files.h"
#include "support/progress.h"
#include "support/text.h"
#include "terminal/page.h"
#include "terminal/summary.h"
#include "json/profile.h"
#include "json/rows.h"

char *output_describe_failure(enum output output, const char *cause)
{
    return g_strdup_printf("%s could not be written: %s.", output_file(output), cause);
}

char *output_describe_gap(enum output output, const char *folder)
{
    g_autofree char *cause = g_strdup_printf("the recording of %s is no longer whole", folder);
    return output_describe_failure(output, cause);
}

char *output_store(const char *results, enum output output, char *text)
{
    g_autofree char *path = g_build_filename(results, output_file(output), NULL);
    g_autoptr(GError) error = NULL;
    bool is_written = file_replace(path, text, strlen(text), &error);
    g_free(text);
    return is_written ? NULL : output_describe_failure(output, file_error_cause(error));
}

struct writing {
    const struct recording *recording;
    unsigned wanted, written;
    GPtrArray *failures; // sentences
};

// Takes `failure` over, which is NULL for none.
static void settle(struct writing *writing, enum output output, char *failure)
{
    if (failure) {
        recording_note(writing->recording, "%s", failure);
        g_ptr_array_add(writing->failures, failure);
    } else {
        writing->written |= output;
    }
}

static void write_text(struct writing *writing, enum output output, char *text)
{
    settle(writing, output, output_store(writing->recording->results, output, text));
}

static bool wants_timeline(struct writing *writing, enum output output, const struct run *run)
{
    if (writing->wanted & output && !run->join)
        settle(writing, output, output_describe_failure(output, run_why_no_timeline(run)));
    return writing->wanted & output && run->join;
}

static void finish_trace(struct writing *writing, struct trace *trace,
                         const struct profile *profile)
{
    g_autoptr(GError) error = NULL;
    bool is_written = trace_finish(trace, profile, &error);
    settle(writing, OUTPUT_OTF2,
           is_written ? NULL : output_describe_failure(OUTPUT_OTF2, error->message));
}

static void write_chrome(struct writing *writing, const struct profile *profile)
{
    const struct recording *recording = writing->recording;
    struct chrome *chrome = chrome_begin(recording->results, run_start_unix_ns(profile->run));
    chrome_add_process(chrome, profile, recording->info.program);
    int error = chrome_finish(chrome);
    settle(writing, OUTPUT_CHROME,
           error ? output_describe_failure(OUTPUT_CHROME, g_strerror(error)) : NULL);
}

static void write_folded(struct writing *writing, const struct profile *profile)
{
    if (profile->call_tree.paths->len || writing->recording->info.outputs & OUTPUT_FOLDED)
        write_text(writing, OUTPUT_FOLDED, folded_text(profile));
    else
        settle(
            writing, OUTPUT_FOLDED,
            output_describe_failure(
                OUTPUT_FOLDED, "the run has no call paths; measure with OMPSCOPE_CALL_PATHS=on"));
}

// `sketch` may be NULL.
static void write_from_profile(struct writing *writing, const struct profile *profile,
                               struct sketch *sketch)
{
    g_autoptr(json_t) described = profile_describe(profile);
    g_autoptr(json_t) sketched =
        sketch ? sketch_finish(sketch, profile, writing->wanted & OUTPUT_SKETCH) : NULL;
    if (writing->wanted & OUTPUT_PROFILE)
        write_text(writing, OUTPUT_PROFILE, profile_json(described));
    if (writing->wanted & OUTPUT_HTML)
        write_text(writing, OUTPUT_HTML, report_html(described, sketched));
    if (writing->wanted & OUTPUT_CSV)
        write_text(writing, OUTPUT_CSV, csv_text(described));
}

static bool write_summary(struct writing *writing, const struct profile *profile, FILE *stream)
{
    write_text(writing, OUTPUT_SUMMARY, summary_text(profile, writing->written, false));
    if (!stream)
        return true;
    g_autofree char *summary = summary_text(profile, writing->written, wants_colour(stream));
    return page_print_text(stream, summary);
}

static bool has_note(const json_t *profile, const char *note)
{
    const json_t *notes = json_object_get(profile, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (strcmp(string_of(json_array_get(notes, i)), note) == 0)
            return true;
    return false;
}

void outputs_say_decayed(const char *whole, const char *results, const char *lost)
{
    progress_end();
    print_error("the %s in '%s' has lost %s since its results were made, so those stay. To "
                "replace them with what is still readable, move profile.json away.",
                whole, results, lost);
}

// As after a copy that was cut short. Then the earlier results are all that is left of the whole.
bool outputs_refuse_if_decayed(const struct profile *profile)
{
    const struct recording *recording = profile->recording;
    bool lacks_sites = g_ptr_array_find_with_equal_func(recording->problems, NOTE_OF_LOST_SITES,
                                                        g_str_equal, NULL);
    g_autoptr(json_t) earlier = lacks_sites || !run_has_whole_threads(profile->run)
                                    ? saved_profile_peek(recording->results)
                                    : NULL;
    uint64_t events = number_at(earlier, "events");
    bool has_lost_sites = earlier && lacks_sites && !has_note(earlier, NOTE_OF_LOST_SITES);
    if (events < profile->events || (events == profile->events && !has_lost_sites))
        return false;
    g_autofree char *lost =
        has_lost_sites
            ? g_strdup("part of its list of sites")
            : g_strconcat(format_count(events - profile->events).text, " of its events", NULL);
    outputs_say_decayed("recording", recording->results, lost);
    return true;
}

static bool write_all(struct writing *writing, const struct profile *profile, struct trace *trace,
                      struct sketch *sketch, FILE *stream)
{
    if (trace)
        finish_trace(writing, trace, profile);
    if (wants_timeline(writing, OUTPUT_CHROME, profile->run))
        write_chrome(writing, profile);
    if (writing->wanted & OUTPUT_FOLDED)
        write_folded(writing, profile);
    write_from_profile(writing, profile, sketch);
    progress_end();
    bool has_summary = writing->wanted & OUTPUT_SUMMARY;
    bool is_printed = !has_summary || write_summary(writing, profile, stream);
    for (guint i = 0; !(stream && has_summary) && i < writing->failures->len; i++)
        print_error("%s", (const char *)writing->failures->pdata[i]);
    return is_printed && writing->failures->len == 0;
}

enum written outputs_write(const struct recording *recording, unsigned wanted, FILE *stream)
{
    g_autoptr(GPtrArray) failures = g_ptr_array_new_with_free_func(g_free);
    struct writing writing = {.recording = recording, .wanted = wanted, .failures = failures};
    struct run *run = run_open(recording);
    struct trace *trace = wants_timeline(&writing, OUTPUT_OTF2, run) ? trace_begin(run) : NULL;
    struct sketch *sketch = wanted & (OUTPUT_HTML | OUTPUT_SKETCH) ? sketch_begin(run) : NULL;
    run_replay(run, trace ? trace_canvas(trace) : NULL, sketch ? sketch_samplers(sketch) : NULL);
    struct profile *profile = profile_new(run);
    enum written written = WRITTEN_NOTHING;
    if (!outputs_refuse_if_decayed(profile))
        written =
            write_all(&writing, profile, trace, sketch, stream) ? WRITTEN_ALL : WRITTEN_IN_PART;
    g_clear_pointer(&trace, trace_free);
    g_clear_pointer(&sketch, sketch_free);
    profile_free(profile);
    run_free(run);
    return written;
}

unsigned outputs_of_member(unsigned wanted)
{
    return (wanted & ~(unsigned)OUTPUTS_OF_WHOLE_JOB) | (wanted & OUTPUT_HTML ? OUTPUT_SKETCH : 0);
}
