// `ompscope report`: from a recording to its results.
#include "command/commands.h"
#include "load/abandoned.h"
#include "otf2/trace.h"
#include "profile_json.h"
#include "summary.h"
#include "support/files.h"
#include "support/text.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

static bool wants_colour(FILE *stream)
{
    const char *no_colour = getenv("NO_COLOR");
    return isatty(fileno(stream)) && !(no_colour && *no_colour) &&
           g_strcmp0(getenv("TERM"), "dumb") != 0;
}

// Takes `text` over.
static bool write_output(const struct recording *recording, const char *name, char *text)
{
    g_autofree char *path = g_build_filename(recording->results, name, NULL);
    g_autoptr(GError) error = NULL;
    bool is_written = file_replace(path, text, strlen(text), &error);
    g_free(text);
    if (!is_written) {
        // GLib's message names its temporary file, then the cause.
        const char *cause = g_strrstr(error->message, ": ");
        recording_note(recording, "%s could not be written: %s.", name,
                       cause ? cause + 2 : error->message);
    }
    return is_written;
}

static bool write_outputs(const struct recording *recording, FILE *stream)
{
    unsigned wanted = recording->info.outputs, written = 0;
    struct run *run = run_open(recording);
    struct trace *trace = wanted & OUTPUT_OTF2 && run->join ? trace_begin(run) : NULL;
    run_replay(run, trace ? trace_canvas(trace) : NULL);
    struct profile *profile = profile_new(run);

    g_autoptr(GError) error = NULL;
    if (trace && trace_finish(trace, profile, &error))
        written |= OUTPUT_OTF2;
    else if (trace)
        recording_note(recording, "traces.otf2 could not be written: %s.", error->message);
    if (wanted & OUTPUT_PROFILE && write_output(recording, "profile.json", profile_json(profile)))
        written |= OUTPUT_PROFILE;
    if (wanted & OUTPUT_SUMMARY) {
        if (write_output(recording, "summary.txt", summary_text(profile, written, false)))
            written |= OUTPUT_SUMMARY;
        g_autofree char *summary = summary_text(profile, written, wants_colour(stream));
        fputs(summary, stream);
        fflush(stream);
    }
    for (guint i = 0;
         !(wanted & OUTPUT_SUMMARY) && written != wanted && i < recording->problems->len; i++)
        print_error("%s", (const char *)recording->problems->pdata[i]);
    profile_free(profile);
    run_free(run);
    return written == wanted;
}

static void report_children(const char *results, FILE *stream)
{
    g_autoptr(GDir) entries = g_dir_open(results, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *child = g_build_filename(results, name, NULL);
        if (g_str_has_prefix(name, CHILD_PREFIX) && !g_file_test(child, G_FILE_TEST_IS_SYMLINK))
            report_if_abandoned(child, stream);
    }
}

bool report_folder(const char *results, FILE *stream)
{
    // A write beyond a file size limit then fails like any other.
    signal(SIGXFSZ, SIG_IGN);
    // Reports of one folder take turns, where the file system can tell them to.
    int folder = open(results, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(folder, LOCK_EX);
    g_autoptr(GError) error = NULL;
    struct recording *recording = recording_open(results, &error);
    bool is_reported = recording && write_outputs(recording, stream);
    if (recording) {
        recording_mark_reported(recording);
        recording_close(recording);
        report_children(results, stream);
    } else {
        print_error("%s", error->message);
    }
    if (folder >= 0)
        close(folder);
    return is_reported;
}

bool report_if_abandoned(const char *results, FILE *stream)
{
    return !recording_is_abandoned(results) || report_folder(results, stream);
}

int command_report(int argc, char **argv)
{
    g_autoptr(GOptionContext) options = g_option_context_new("DIR");
    g_option_context_set_summary(
        options, "Builds the results in DIR from its recording, and prints the summary.\n"
                 "Works after a crash or a kill, and on a program that is still running.");
    g_option_context_set_description(
        options, "Example:\n  ompscope report ompscope-solver-20270101-120000\n");
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(options, &argc, &argv, &error)) {
        print_error("%s", error->message);
        return EXIT_USAGE;
    }
    int first = 1 + (argc > 1 && strcmp(argv[1], "--") == 0);
    if (argc != first + 1) {
        print_error("report takes one results folder; see `ompscope report --help`");
        return EXIT_USAGE;
    }
    return report_folder(argv[first], stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}
