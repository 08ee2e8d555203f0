// The library's life cycle, from the runtime's first call to the report at exit.
#include "call_paths.h"
#include "capture/membership.h"
#include "capture/pauses.h"
#include "capture/samples.h"
#include "capture/say.h"
#include "counters/counters.h"
#include "offload/connection.h"
#include "tool/ending.h"
#include "tool/priorities.h"
#include "tool/reporter.h"
#include "tool/signals.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct settings settings;
static bool is_prepared, has_runtime, is_exiting;

static void complain(const char *text, bool has_default)
{
    say("%s. %s", text, has_default ? "Going on with the default." : "Ignoring it.");
}

// The runtime takes the first tool that accepts, and is silent about the rest.
static void mention_other_tools(void)
{
    const char *list = getenv("OMP_TOOL_LIBRARIES");
    const char *first = list ? list + strspn(list, ":") : "";
    const char *after = first + strcspn(first, ":");
    if (after[strspn(after, ":")])
        say("the runtime starts only one tool of OMP_TOOL_LIBRARIES=%s, and that is ompscope.",
            list);
}

static void note_exit(void)
{
    is_exiting = true;
    connection_check();
}

// The time that PAPI and libunwind take to load is not the program's serial code.
static void load_libraries(void)
{
    bool wants_paths = settings.call_paths || settings.outputs & OUTPUT_FOLDED;
    if (!settings.counters[0] && !wants_paths)
        return;
    uint64_t began = clock_ns();
    if (settings.counters[0])
        counters_start(settings.counters);
    if (wants_paths)
        call_paths_start();
    session.info.start_up_ns = clock_ns() - began;
}

static bool start(void)
{
    session.info.outputs = settings.outputs;
    session.info.recording_limit = settings.recording_limit;
    pauses_prepare(settings.start_paused);
    if (!membership_begin(settings.folder))
        return false;
    recorders_start();
    load_libraries();
    if (settings.sampling_hz)
        samples_enable(settings.sampling_hz);
    atexit(note_exit);
    if (settings.signal_handlers)
        signals_watch();
    mention_other_tools();
    connection_check();
    return true;
}

// A runtime that was unloaded and is loaded again continues the same recording.
static int initialize(ompt_function_lookup_t lookup, int initial_device, ompt_data_t *data)
{
    (void)initial_device, (void)data;
    static bool has_started;
    int error = errno;
    ompt_set_callback_t set_callback = (ompt_set_callback_t)lookup("ompt_set_callback");
    if (set_callback) {
        call_sites_start(lookup);
        priorities_register(set_callback, &settings, &session.info);
        has_started = has_started || start();
    }
    session.info.runtime_left_ns = 0;
    errno = error;
    return has_started;
}

// Not the end: the process may go on, and at exit this can come early, late or never.
static void finalize(ompt_data_t *data)
{
    (void)data;
    has_runtime = false;
    recorder_flush();
    if (!is_exiting)
        session.info.runtime_left_ns = clock_ns();
}

static void report_at_exit(int status, void *unused)
{
    (void)unused;
    if (session_is_inherited())
        return;
    // The program's output comes first, and may raise a signal as it would have. If a signal on
    // another thread has ended the recording, this exit must not overtake it.
    if (session.state == SESSION_RECORDING)
        fcloseall();
    recorder_flush();
    ending_report(ENDING_EXIT, status & 0xFF);
}

static void keep_quiet(const char *text, bool has_default)
{
    (void)text, (void)has_default;
}

__attribute__((constructor)) static void hide_handlers(void)
{
    int error = errno;
    settings_default(&settings);
    settings_read_environment(&settings, keep_quiet);
    if (settings.signal_handlers)
        signals_hide();
    errno = error;
}

// A handler that is registered now runs after every destructor, the runtime's included.
__attribute__((destructor)) static void report_last(void)
{
    if (is_prepared)
        on_exit(report_at_exit, NULL);
}

__attribute__((visibility("default"))) ompt_start_tool_result_t *
ompt_start_tool(unsigned omp_version, const char *runtime_version)
{
    (void)omp_version;
    static ompt_start_tool_result_t tool = {.initialize = initialize, .finalize = finalize};
    int error = errno;
    if (has_runtime) {
        say("a second OpenMP runtime has started in this process. Only the first is measured.");
        errno = error;
        return NULL;
    }
    has_runtime = true;
    if (!is_prepared) {
        is_prepared = true;
        say_remember_stderr();
        reporter_prepare();
        settings_default(&settings);
        settings_read_environment(&settings, complain);
        clock_uses_counter = !settings.monotonic_clock && clock_counter_is_reliable();
        snprintf(session.info.runtime, sizeof session.info.runtime, "%s",
                 runtime_version ? runtime_version : "");
    }
    errno = error;
    return &tool;
}
