// `ompscope scale`: one program on more and more threads.
#include "command/commands.h"
#include "command/launch/child.h"
#include "command/options.h"
#include "command/results/saved_profile.h"
#include "record/cpu_quota.h"
#include "settings/settings.h"
#include "support/parallel.h"
#include "support/text.h"
#include "terminal/scaling.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_THREADS = 65535,
};

static int fewest_first(const void *a, const void *b)
{
    return (int)((const struct scaling_step *)a)->threads -
           (int)((const struct scaling_step *)b)->threads;
}

static void add_step(GArray *steps, unsigned threads)
{
    struct scaling_step step = {.threads = threads};
    if (steps->len && g_array_binary_search(steps, &step, fewest_first, NULL))
        return;
    g_array_append_val(steps, step);
    g_array_sort(steps, fewest_first);
}

static void clear_step(void *step)
{
    json_decref(((struct scaling_step *)step)->profile);
}

static bool plan(GArray *steps, const char *list)
{
    g_auto(GStrv) items = options_split(list ? list : "");
    for (char **item = items; *item; item++) {
        guint64 threads;
        if (!g_ascii_string_to_unsigned(*item, 10, 1, MOST_THREADS, &threads, NULL)) {
            print_error("--threads: '%s' is not a number from 1 to %d", *item, MOST_THREADS);
            return false;
        }
        add_step(steps, (unsigned)threads);
    }
    unsigned cpus = cpu_quota_limit((unsigned)parallel_workers());
    for (unsigned threads = 1; !*items && threads < 2 * cpus; threads *= 2)
        add_step(steps, MIN(threads, cpus));
    return true;
}

// NULL, after a message, if it can't be made or has something in it.
static char *make_folder(const char *chosen)
{
    g_autofree char *folder = g_strdup(*chosen ? chosen : "ompscope-scale-XXXXXX");
    if (*chosen ? g_mkdir_with_parents(folder, 0777) != 0 : !g_mkdtemp_full(folder, 0777)) {
        print_error("cannot make '%s': %s", folder, g_strerror(errno));
        return NULL;
    }
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    if (!entries || g_dir_read_name(entries)) {
        print_error("'%s' is not an empty folder, and earlier results are never overwritten",
                    folder);
        return NULL;
    }
    return g_steal_pointer(&folder);
}

// Through `ompscope run`, in a process of its own, as that changes its environment.
static struct child_end measure(char **program, unsigned threads, const char *results)
{
    g_autofree char *command = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *count = g_strdup_printf("%u", threads);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, command);
    g_strv_builder_add(builder, "run");
    g_strv_builder_add(builder, "--");
    for (; *program; program++)
        g_strv_builder_add(builder, *program);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    g_setenv("OMP_NUM_THREADS", count, true);
    g_setenv("OMPSCOPE_DIR", results, true);

    sigset_t mask;
    sigprocmask(SIG_SETMASK, NULL, &mask);
    off_t input = lseek(STDIN_FILENO, 0, SEEK_CUR);
    struct child_end end = child_run(arguments);
    lseek(STDIN_FILENO, input, SEEK_SET); // each run reads the same file
    if (!end.status)
        sigprocmask(SIG_SETMASK, &mask, NULL);
    return end;
}

// Prints what it has, also if a run fails.
static int run_series(GArray *steps, char **program, const char *folder)
{
    struct child_end end = {0};
    guint done = 0;
    for (; done < steps->len; done++) {
        struct scaling_step *step = &g_array_index(steps, struct scaling_step, done);
        g_autofree char *results = g_strdup_printf("%s/threads-%u", folder, step->threads);
        if (isatty(STDERR_FILENO))
            print_error("run %u of %u, with OMP_NUM_THREADS=%u", done + 1, steps->len,
                        step->threads);
        end = measure(program, step->threads, results);
        if (end.status || !g_file_test(results, G_FILE_TEST_EXISTS) ||
            !(step->profile = saved_profile_find(results))) {
            print_error("the run with OMP_NUM_THREADS=%u failed, which ends the series",
                        step->threads);
            break;
        }
    }
    struct page page = page_new(wants_colour(stdout));
    if (done) {
        page_add_scaling(&page, (const struct scaling_step *)(void *)steps->data, done);
        page_end_line(&page);
        page_add(&page, STYLE_PLAIN, "Results in %s", folder);
        page_end_line(&page);
    } else {
        rmdir(folder);
    }
    bool is_printed = page_print(&page);
    return end.status ? child_imitate(&end) : !is_printed || done < steps->len;
}

int command_scale(int argc, char **argv)
{
    g_autofree char *threads = NULL, *chosen = NULL;
    const GOptionEntry entries[] = {
        {"threads", 0, 0, G_OPTION_ARG_FILENAME, &threads,
         "Thread counts (default: 1, 2, 4 and so on, up to all CPUs)", "LIST"},
        {"dir", 0, 0, G_OPTION_ARG_FILENAME, &chosen,
         "Folder for the runs' results (default: a new ompscope-scale-...)", "DIR"},
        {0}};
    const struct usage usage = {
        .operands = "[--] PROGRAM [ARGUMENT...]",
        .summary = "Runs PROGRAM once for each thread count, and shows which constructs stop "
                   "scaling.\nThe runs keep a profile only, unless OMPSCOPE_OUTPUTS asks for more.",
        .example = "ompscope scale --threads 1,2,4 -- ./solver input.dat",
        .entries = entries,
        .fewest = 1,
        .most = G_MAXINT,
        .needs = "a program",
        .runs_a_program = true};
    char **program = options_parse(&usage, argc, argv);
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(struct scaling_step));
    g_array_set_clear_func(steps, clear_step);
    struct settings settings = {0};
    if (chosen)
        g_setenv("OMPSCOPE_DIR", chosen, true);
    if (!program || !plan(steps, threads) ||
        !settings_read_environment(&settings, options_complain))
        return EXIT_USAGE;
    if (!settings.outputs)
        g_setenv("OMPSCOPE_OUTPUTS", "profile", true);
    g_autofree char *folder = make_folder(settings.folder);
    return folder ? run_series(steps, program, folder) : EXIT_FAILURE;
}
