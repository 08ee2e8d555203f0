// `ompscope run`: starts a program under the library, and outlives it to save what a kill leaves.
#include "command/child.h"
#include "command/commands.h"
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

// Beside the command in a build folder; otherwise wherever the prefix has been moved.
static char *find_library(void)
{
    g_autofree char *command = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(command ? command : ".");
    g_autofree char *beside = g_build_filename(folder, "libtool.so", NULL);
    return g_canonicalize_filename(
        g_file_test(beside, G_FILE_TEST_EXISTS) ? beside : LIBDIR_FROM_BINDIR "/libtool.so",
        folder);
}

static bool offer_library(void)
{
    g_autofree char *library = find_library();
    if (!g_file_test(library, G_FILE_TEST_EXISTS) || strchr(library, ':')) {
        print_error("cannot use %s: %s", library,
                    strchr(library, ':') ? "the runtime would split its path at the colon"
                                         : "it is missing");
        return false;
    }
    const char *other = getenv("OMP_TOOL_LIBRARIES");
    if (other && *other && !g_str_has_suffix(other, "libtool.so"))
        print_error("the runtime starts only one tool, so ompscope runs in place of %s.", other);
    return g_setenv("OMP_TOOL_LIBRARIES", library, true);
}

static void report_abandoned(const char *list, const struct child_end *end)
{
    g_autofree char *folders = NULL;
    size_t size = 0;
    g_file_get_contents(list, &folders, &size, NULL);
    for (const char *folder = folders; size && folder < folders + size;
         folder += strlen(folder) + 1) {
        recording_store_ending(folder, (uint32_t)end->pid, end->status);
        report_if_abandoned(folder, stderr);
    }
    if (size == 0)
        print_error("nothing was measured: no OpenMP runtime loaded the tool. It needs one with "
                    "OMPT, such as LLVM's libomp; GCC's libgomp has none.");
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
    g_autofree char *list = NULL;
    g_autoptr(GError) error = NULL;
    int fd = offer_library() ? g_file_open_tmp("ompscope-run-XXXXXX", &list, &error) : -1;
    if (fd < 0) {
        if (error)
            print_error("%s", error->message);
        return EXIT_FAILURE;
    }
    close(fd);
    g_autofree char *absolute_list = g_canonicalize_filename(list, NULL);
    g_setenv(RUN_LIST_VARIABLE, absolute_list, true);

    struct child_end end = child_run(program);
    if (end.pid > 0)
        report_abandoned(list, &end);
    unlink(list);
    return child_imitate(&end);
}
