// `ompscope run`: starts a program under the library, and outlives it to save what a kill leaves.
#include "command/child.h"
#include "command/commands.h"
#include "command/installed.h"
#include "command/messages.h"
#include "command/unmeasured.h"
#include "load/abandoned.h"
#include "settings/settings.h"
#include "support/text.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void complain(const char *text, bool has_default)
{
    (void)has_default;
    print_error("%s", text);
}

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
    return settings_read_environment(&settings, complain);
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
    g_autoptr(GOptionContext) options = g_option_context_new("[--] PROGRAM [ARGUMENT...]");
    g_option_context_set_summary(options,
                                 "Measures PROGRAM, and saves its results even if it is killed.");
    g_option_context_set_description(
        options, "Example:\n  ompscope run --outputs summary,profile -- ./solver input.dat\n");
    g_option_context_add_main_entries(options, entries, NULL);
    g_option_context_set_strict_posix(options, true);
    g_autoptr(GError) error = NULL;
    bool is_good = g_option_context_parse(options, argc, argv, &error) && apply_options(values);
    if (error)
        print_error("%s", error->message);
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
    return g_setenv("OMP_TOOL_LIBRARIES", library, true);
}

static bool offer_stand_in(void)
{
    g_autofree char *audit = installed_path("loader-audit.so");
    const char *others = getenv("LD_AUDIT");
    if (!audit || (others && strstr(others, audit)))
        return audit;
    g_autofree char *list = g_strjoin(":", audit, others, NULL);
    return g_setenv("LD_AUDIT", list, true);
}

static void report_abandoned(const char *program, const GPtrArray *told,
                             const struct child_end *end)
{
    bool has_results = false;
    for (guint i = 0; i < told->len; i++) {
        const char *message = told->pdata[i];
        if (message[0] != TOLD_RESULTS)
            continue;
        has_results = true;
        recording_store_ending(message + 1, (uint32_t)end->pid, end->status);
        report_if_abandoned(message + 1, stderr);
    }
    if (!has_results)
        unmeasured_explain(program, told);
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
    struct child_end end = child_run(program);
    g_autoptr(GPtrArray) told = messages_close(&messages);
    if (end.pid > 0)
        report_abandoned(program[0], told, &end);
    return child_imitate(&end);
}
