#include "command/results/export.h"

#include "chrome.h"
#include "command/results/outputs.h"
#include "command/results/saved_profile.h"
#include "csv.h"
#include "html/report.h"
#include "html/sketch.h"
#include "output_files.h"
#include "support/progress.h"
#include "support/text.h"

enum {
    MOST_SKETCHED_PROCESSES = 32,
};

struct job {
    const char *results;
    const json_t *profile, *processes;
};

// NULL, after a message, if it can't be read.
static struct recording *open_process(const struct job *job, const json_t *process)
{
    g_autofree char *folder = g_build_filename(job->results, string_at(process, "folder"), NULL);
    g_autoptr(GError) error = NULL;
    // A profile from elsewhere must not make us write outside its folder.
    struct recording *recording = NULL;
    if (strstr(string_at(process, "folder"), "../") || g_str_has_suffix(folder, "/.."))
        print_error("'%s' is not inside the results folder", folder);
    else if (!(recording = recording_open(folder, &error)))
        print_error("%s", error->message);
    return recording;
}

// False if its recording is no longer whole. `sketch` may be NULL otherwise too.
static bool find_sketch(const struct job *job, const json_t *process, json_t **sketch)
{
    g_autofree char *folder =
        g_build_filename(job->results, string_at(process, "folder"), PROCESS_FOLDER, NULL);
    *sketch = sketch_load(folder);
    if (json_is_true(json_object_get(*sketch, "is_final")))
        return true;
    json_decref(*sketch);
    struct recording *recording = open_process(job, process);
    bool is_whole = recording && outputs_write(recording, OUTPUT_SKETCH, NULL) != WRITTEN_NOTHING;
    g_clear_pointer(&recording, recording_close);
    *sketch = is_whole ? sketch_load(folder) : NULL;
    return is_whole;
}

// Of many processes, the timeline shows some that are evenly spaced.
static char *write_html(const struct job *job)
{
    size_t count = json_array_size(job->processes), shown = MIN(count, MOST_SKETCHED_PROCESSES);
    g_autoptr(json_t) sketches = json_array();
    for (size_t i = 0; i < shown; i++) {
        const json_t *process = json_array_get(job->processes, i * count / shown);
        json_t *sketch;
        if (!find_sketch(job, process, &sketch))
            return output_describe_gap(OUTPUT_HTML, string_at(process, "folder"));
        if (sketch) {
            json_object_set(sketch, "process", json_object_get(process, "name"));
            json_array_append_new(sketches, sketch);
        }
    }
    g_autoptr(json_t) merged = sketches_merge(sketches);
    return output_store(job->results, OUTPUT_HTML, report_html(job->profile, merged));
}

// Of a run with a timeline. False if its recording is no longer whole.
static bool draw_process(const struct job *job, const json_t *process, struct run *run,
                         struct chrome **chrome)
{
    run_replay(run, NULL, NULL);
    struct profile *profile = profile_new(run);
    bool is_whole = !outputs_refuse_if_decayed(profile);
    if (!*chrome)
        *chrome =
            chrome_begin(job->results, run_start_unix_ns(run) - number_at(process, "start_ns"));
    g_autofree char *name =
        g_strjoin(" ", string_at(process, "name"), run->recording->info.program, NULL);
    if (is_whole)
        chrome_add_process(*chrome, profile, g_strchug(name));
    profile_free(profile);
    return is_whole;
}

static char *write_chrome(const struct job *job)
{
    struct chrome *chrome = NULL;
    const char *why_not = "no recording could be read";
    for (size_t i = 0; i < json_array_size(job->processes); i++) {
        const json_t *process = json_array_get(job->processes, i);
        struct recording *recording = open_process(job, process);
        struct run *run = recording ? run_open(recording) : NULL;
        if (run && !run->join)
            why_not = run_why_no_timeline(run);
        bool is_whole = run && (!run->join || draw_process(job, process, run, &chrome));
        g_clear_pointer(&run, run_free);
        g_clear_pointer(&recording, recording_close);
        if (!is_whole) {
            g_clear_pointer(&chrome, chrome_discard);
            return output_describe_gap(OUTPUT_CHROME, string_at(process, "folder"));
        }
    }
    progress_end();
    int error = chrome ? chrome_finish(chrome) : 0;
    if (chrome && !error)
        return NULL;
    return output_describe_failure(OUTPUT_CHROME, error ? g_strerror(error) : why_not);
}

static char *write_csv(const struct job *job)
{
    return output_store(job->results, OUTPUT_CSV, csv_text(job->profile));
}

unsigned export_folder(const char *results, unsigned outputs)
{
    static const struct {
        enum output output;
        char *(*write)(const struct job *job); // returns a sentence on a failure
    } writers[] = {
        {OUTPUT_HTML, write_html}, {OUTPUT_CSV, write_csv}, {OUTPUT_CHROME, write_chrome}};
    g_autofree char *path = g_build_filename(results, output_file(OUTPUT_PROFILE), NULL);
    g_autoptr(json_t) profile = outputs & OUTPUTS_OF_WHOLE_JOB ? saved_profile_read(path) : NULL;
    g_autoptr(json_t) alone = json_pack("[{}]");
    const json_t *listed = json_object_get(profile, "process_list");
    struct job job = {results, profile, listed ? listed : alone};
    unsigned written = 0;
    for (size_t i = 0; profile && i < G_N_ELEMENTS(writers); i++) {
        if (!(outputs & writers[i].output))
            continue;
        g_autofree char *failure = writers[i].write(&job);
        if (failure)
            print_error("%s", failure);
        else
            written |= writers[i].output;
    }
    return written;
}
