// `ompscope run`: starts a program under the library, and outlives it to save what a kill leaves.
#include "capture/results_folder.h"
#include "command/commands.h"
#include "command/installed.h"
#include "command/launch/child.h"
#include "command/launch/messages.h"
#include "command/launch/offload.h"
#include "command/launch/unmeasured.h"
#include "command/options.h"
#include "command/results/job.h"
#include "command/results/report.h"
#include "load/abandoned.h"
#include "load/job_folder.h"
#include "settings/settings.h"
#include "support/text.h"

#include <errno.h>
#include <unistd.h>

// Options become the variables that they stand for.
static bool apply_options(char **values)
{
    struct settings settings;
    settings_default(&settings);
    for (const struct setting *setting = setting_table; setting->variable; setting++, values++) {
        g_autofree char *name = g_strconcat("--", setting->option, NULL);
        struct complaint complaint;
        if (*values && !setting_apply(setting, name, *values, &settings, &complaint)) {
            print_error("%s", complaint.text);
            return false;
        }
        if (*values)
            g_setenv(setting->variable, *values, true);
    }
    return settings_read_environment(&settings, options_complain);
}

static bool lacks_value(const struct setting *setting, const char *next)
{
    struct settings unused = {0};
    if (!next || next[0] == '-')
        return true;
    g_autofree char *program = g_find_program_in_path(next);
    return (program || strchr(next, '/')) &&
           !setting_apply(setting, "", next, &unused, &(struct complaint){""});
}

// A switch by itself means "on". GOption would take the program for its value.
static void complete_switches(char **argument)
{
    for (; *argument && g_str_has_prefix(*argument, "--") && (*argument)[2]; argument++)
        for (const struct setting *setting = setting_table; setting->variable; setting++) {
            if (!g_str_equal(*argument + 2, setting->option))
                continue;
            if (g_str_has_prefix(setting->placeholder, "on|") &&
                lacks_value(setting, argument[1])) {
                g_autofree char *completed = g_strconcat(*argument, "=on", NULL);
                *argument = (char *)g_intern_string(completed);
            } else if (argument[1]) {
                argument++;
            }
            break;
        }
}

// Leaves the program and its arguments, after the command's own name.
static bool parse_arguments(int *argc, char ***argv)
{
    size_t count = 0;
    while (setting_table[count].variable)
        count++;
    GOptionEntry *entries = g_new0(GOptionEntry, count + 1);
    char **values = g_new0(char *, count);
    for (size_t i = 0; i < count; i++)
        entries[i] = (GOptionEntry){.long_name = setting_table[i].option,
                                    .arg = G_OPTION_ARG_FILENAME,
                                    .arg_data = &values[i],
                                    .description = setting_table[i].help,
                                    .arg_description = setting_table[i].placeholder};
    const struct usage usage = {
        .operands = "[--] PROGRAM [ARGUMENT...]",
        .summary = "Measures PROGRAM, and saves its results even if it is killed.",
        .example = "ompscope run --outputs summary,profile -- ./solver input.dat",
        .entries = entries,
        .runs_a_program = true};
    complete_switches(*argv + 1);
    bool is_good = options_read(&usage, argc, argv) && apply_options(values);
    for (size_t i = 0; i < count; i++)
        g_free(values[i]);
    g_free(values);
    g_free(entries);
    return is_good;
}

static bool offer_library(void)
{
    g_autofree char *library = installed_path("libtool.so");
    if (!library)
        return false;
    const char *other = getenv("OMP_TOOL_LIBRARIES");
    if (other && *other && !g_str_has_suffix(other, "libtool.so"))
        print_error("the runtime starts only one tool, so ompscope runs in place of %s.", other);
    return g_setenv("OMP_TOOL_LIBRARIES", library, true) && offload_prepare();
}

static bool offer_stand_in(void)
{
    g_autofree char *audit = installed_path("loader-audit.so");
    const char *others = getenv("LD_AUDIT");
    if (!audit || (others && strstr(others, audit)))
        return audit;
    g_autofree char *list = g_strjoin(":", audit, others, NULL);
    // Auditing makes libraries' thread-local storage dynamic. GCC 12's leak check guesses the size
    // of such a block from its address, and crashes.
    g_autofree char *leaks =
        g_strjoin(":", "intercept_tls_get_addr=0", getenv("LSAN_OPTIONS"), NULL);
    return g_setenv("LD_AUDIT", list, true) && g_setenv("LSAN_OPTIONS", leaks, true);
}

// Where the launcher has a place. Outside a parallel job it is the only one.
struct place_taken {
    char job[RESULTS_MAX];
    struct rank rank;
    bool is_new_folder;
};

static bool take_place(const char *program, struct place_taken *place)
{
    struct settings settings;
    settings_default(&settings);
    settings_read_environment(&settings, options_complain);
    bool has_rank = rank_find(&place->rank), is_named = *settings.folder;
    if (!is_named)
        results_folder_name(program, has_rank ? &place->rank : NULL, settings.folder);
    if (!has_rank) {
        place->rank = (struct rank){.size = 1};
        snprintf(place->rank.job, sizeof place->rank.job, "run-%08x", g_random_int());
    }
    g_autofree char *existing = is_named ? realpath(settings.folder, NULL) : NULL;
    if (!results_folder_claim(settings.folder, &place->rank, place->job)) {
        print_error("cannot write results to '%s': %s", settings.folder, g_strerror(errno));
        return false;
    }
    place->is_new_folder = g_strcmp0(existing, place->job) != 0;
    return g_setenv("OMPSCOPE_DIR", place->job, true) &&
           g_setenv(LAUNCHER_JOB_VARIABLE, place->job, true);
}

// Returns whether any process recorded. A script may have given some folders of their own.
static bool report_abandoned(const struct place_taken *place, const GPtrArray *told,
                             const struct child_end *end)
{
    g_autofree char *members = g_build_filename(place->job, JOB_PROCESSES "/", NULL);
    bool has_results = false;
    for (guint i = 0; i < told->len; i++) {
        const char *message = told->pdata[i], *results = message + 1;
        if (message[0] != TOLD_RESULTS)
            continue;
        has_results = true;
        recording_store_ending(results, (uint32_t)end->pid, end->status);
        if (!g_str_has_prefix(results, members))
            report_if_abandoned(results, stderr);
        // Each rank converts its own. Otherwise the merge does, which knows if there is only one.
        else if (place->rank.size != 1 && recording_is_abandoned(results))
            report_member(results, 0);
    }
    return has_results;
}

static void leave_place(const struct place_taken *place, const char *program, const GPtrArray *told,
                        const struct child_end *end)
{
    bool has_results = report_abandoned(place, told, end);
    uint32_t places;
    if (has_results && !job_read_size(place->job, &places)) {
        print_error("'%s' was moved or removed during the run. If you have it, run `ompscope "
                    "report` on it.",
                    place->job);
        return;
    }
    g_autofree char *name = g_strdup_printf(RANK_PREFIX "%u", place->rank.number);
    if (job_leave(place->job, name, (uint32_t)getpid(), stderr) != JOB_EMPTY)
        return;
    job_dissolve(place->job);
    if (place->is_new_folder)
        rmdir(place->job);
    if (end->pid > 0 && !has_results)
        unmeasured_explain(program, told, end->status != 0);
}

int command_run(int argc, char **argv)
{
    if (!parse_arguments(&argc, &argv))
        return EXIT_USAGE;
    char **program = argv + 1 + (argc > 1 && strcmp(argv[1], "--") == 0);
    if (program == argv + argc) {
        print_error("run needs a program; see `ompscope run --help`");
        return EXIT_USAGE;
    }
    struct messages messages;
    if (!offer_library() || !offer_stand_in() || !messages_open(&messages))
        return EXIT_FAILURE;
    struct place_taken place;
    bool has_place = take_place(program[0], &place);
    struct child_end end = has_place ? child_run(program) : (struct child_end){0};
    g_autoptr(GPtrArray) told = messages_close(&messages);
    if (!has_place)
        return EXIT_FAILURE;
    leave_place(&place, program[0], told, &end);
    return child_imitate(&end);
}
