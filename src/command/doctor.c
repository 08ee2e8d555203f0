// `ompscope doctor`: what works on this machine, and how to mend the rest.
#include "command/commands.h"
#include "command/installed.h"
#include "command/options.h"
#include "command/probe.h"
#include "settings/settings.h"
#include "support/text.h"
#include "terminal/page.h"

#ifdef CUPTI_FOLDER
#include "offload/cupti_library.h"
#endif

#include <dlfcn.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    WIDEST_TEXT = 78,
    ENOUGH_SHARED_MEMORY = 32 << 20,
};

struct examination {
    struct page page;
    const char *runtime;
    const json_t *profile; // of a run with every callback; NULL if that failed
};

static void add_lines(struct page *page, const char *text, const char *first_indent)
{
    g_auto(GStrv) lines = page_wrap(text, WIDEST_TEXT);
    for (char **line = lines; *line; line++) {
        page_add(page, STYLE_PLAIN, "%s%s", line == lines ? first_indent : "                     ",
                 *line);
        page_end_line(page);
    }
}

// Without a `remedy`, it works.
G_GNUC_PRINTF(4, 5)
static void tell(struct examination *exam, const char *subject, const char *remedy,
                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    page_add(&exam->page, STYLE_PLAIN, "%-16s", subject);
    page_add(&exam->page, remedy ? STYLE_WARNING : STYLE_GOOD, "%-5s", remedy ? "no" : "yes");
    add_lines(&exam->page, text, "");
    if (remedy && *remedy)
        add_lines(&exam->page, remedy, "                  -> ");
}

static void check_runtime(struct examination *exam, const struct probe *probe)
{
    if (probe->profile)
        tell(exam, "runtime", NULL, "%s: %s", exam->runtime, string_at(probe->profile, "runtime"));
    else
        tell(exam, "runtime",
             strstr(probe->said, "OMP_TOOL")
                 ? ""
                 : "Install LLVM's libomp (Debian: libomp5-19), or put its folder in "
                   "LD_LIBRARY_PATH.",
             "%s", probe->said);
}

static void check_gcc(struct examination *exam)
{
    struct probe probe = probe_run("libgomp.so.1", "--events=standard");
    if (probe.profile)
        tell(exam, "GCC's builds", NULL, "under `ompscope run`, which runs them on libomp");
    else
        tell(exam, "GCC's builds",
             "They need libgomp.so.1, libomp.so.5, and the folder ompscope beside libtool.so.",
             "%s", probe.said);
    probe_clear(&probe);
}

static void check_bare_name(struct examination *exam)
{
    void *library = dlopen("libtool.so", RTLD_LAZY);
    if (library && dlsym(library, "ompt_start_tool")) {
        tell(exam, "library alone", NULL, "OMP_TOOL_LIBRARIES=libtool.so");
        return;
    }
    g_autofree char *path = installed_path("libtool.so");
    g_autofree char *remedy = g_strdup_printf(
        "Add its folder to LD_LIBRARY_PATH, run ldconfig, or use OMP_TOOL_LIBRARIES=%s",
        path ? path : "PATH");
    tell(exam, "library alone", remedy, "the loader does not find libtool.so by that name");
}

static bool has_callback(const json_t *profile, const char *name)
{
    const json_t *callbacks = json_object_get(profile, "callbacks");
    for (size_t i = 0; i < json_array_size(callbacks); i++) {
        const char *answer = string_at(json_array_get(callbacks, i), "answer");
        if (g_str_equal(string_at(json_array_get(callbacks, i), "name"), name))
            return g_str_equal(answer, "always") || g_str_has_prefix(answer, "sometimes");
    }
    return false;
}

static void check_offload(struct examination *exam)
{
    if (!has_callback(exam->profile, "target_emi") && !has_callback(exam->profile, "target"))
        tell(exam, "offload", "Use LLVM's libomp 17 or later.",
             "the runtime refuses the callbacks of target constructs");
    else if (dlopen("libomp.so", RTLD_LAZY))
        tell(exam, "offload", NULL, "variables have their names under `ompscope run`");
    else
        tell(exam, "offload", NULL,
             "under `ompscope run`. For the library alone, add the folder that has libomp.so to "
             "LD_LIBRARY_PATH.");
}

static void check_cupti(struct examination *exam)
{
#ifdef CUPTI_FOLDER
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    int (*start_driver)(unsigned flags) = NULL;
    if (driver)
        *(void **)&start_driver = dlsym(driver, "cuInit");
    if (!cupti_open())
        tell(exam, "CUPTI", "Add the folder that has it to LD_LIBRARY_PATH.", "%s", dlerror());
    else if (!start_driver || start_driver(0) != CUDA_SUCCESS)
        tell(exam, "CUPTI", "Check `nvidia-smi` and CUDA_VISIBLE_DEVICES.",
             "it loads, but there is no NVIDIA driver with a GPU");
    else
        tell(exam, "CUPTI", NULL, "it loads, and the driver has a GPU");
#else
    tell(exam, "CUPTI", "For the times of NVIDIA GPUs, build with -Dcupti=enabled -Dcuda=TOOLKIT.",
         "this ompscope was built without CUPTI");
#endif
}

// The library's own message names the cause, and mostly the remedy.
static void check_extra(struct examination *exam, const char *subject, const char *option,
                        const char *field, const char *how_to_build)
{
    struct probe probe = probe_run(exam->runtime, option);
    const json_t *region = json_array_get(json_object_get(probe.profile, "constructs"), 0);
    if (json_object_get(region, field) && !*probe.said)
        tell(exam, subject, NULL, "ompscope run %s", option);
    else
        tell(exam, subject, strstr(probe.said, "built without") ? how_to_build : "", "%s",
             probe.said);
    probe_clear(&probe);
}

static void check_extras(struct examination *exam)
{
    const char *papi = "Install PAPI (Debian: libpapi-dev), and build with -Dpapi=enabled.";
    check_offload(exam);
    check_extra(exam, "CPU counters", "--counters=ipc", "counters", papi);
    check_extra(exam, "OS counters", "--counters=os", "counters", papi);
    check_extra(exam, "call paths", "--call-paths=on", "call_paths",
                "Install libunwind (Debian: libunwind-dev), and build with -Dlibunwind=enabled.");
}

static void check_clock(struct examination *exam)
{
    if (clock_counter_is_reliable())
        tell(exam, "fast clock", NULL, "the processor's counter runs evenly on all cores");
    else
        tell(exam, "fast clock",
             "Times are right, but each event costs more. In a virtual machine, pass the invariant "
             "TSC through.",
             "the processor has no reliable counter, so CLOCK_MONOTONIC is used");
}

static void check_shared_memory(struct examination *exam)
{
    struct statvfs memory = {0};
    bool is_writable = access("/dev/shm", W_OK) == 0 && statvfs("/dev/shm", &memory) == 0;
    uint64_t room = is_writable ? memory.f_bavail * memory.f_frsize : 0;
    tell(exam, "crash recovery",
         room >= ENOUGH_SHARED_MEMORY
             ? NULL
             : "A kill may lose the last seconds. Give it more room (Docker: --shm-size).",
         "/dev/shm has room for %s MB", format_count(room >> 20).text);
}

static char *setting_complaint;

static void keep_complaint(const char *text, bool has_default)
{
    (void)has_default;
    if (!setting_complaint)
        setting_complaint = g_strdup(text);
}

static void check_settings(struct examination *exam)
{
    struct settings settings;
    settings_default(&settings);
    if (settings_read_environment(&settings, keep_complaint))
        tell(exam, "settings", NULL, "no OMPSCOPE_ variable is wrong");
    else
        tell(exam, "settings", "Correct or unset it.", "%s", setting_complaint);
    g_clear_pointer(&setting_complaint, g_free);
}

static void list_callbacks(struct examination *exam)
{
    const json_t *callbacks = json_object_get(exam->profile, "callbacks");
    size_t rows = (json_array_size(callbacks) + 1) / 2;
    struct grid *grid = grid_new("lrllrl");
    grid_add_row(grid, "Callback", "Priority", "Answer", "  Callback", "Priority", "Answer");
    for (size_t i = 0; i < 2 * rows; i++) {
        const json_t *callback = json_array_get(callbacks, i / 2 + i % 2 * rows);
        g_autofree char *name = g_strconcat(i % 2 ? "  " : "", string_at(callback, "name"), NULL);
        grid_add_cell(grid, name);
        grid_add_cell(grid, callback ? format_count(number_at(callback, "priority")).text : "");
        grid_add_cell(grid, string_at(callback, "answer"));
    }
    page_end_line(&exam->page);
    page_add_grid(&exam->page, grid);
    page_add_paragraph(&exam->page, STYLE_FAINT,
                       "A callback is not_asked where the runtime has taken its newer form.");
}

int command_doctor(int argc, char **argv)
{
    const struct usage usage = {
        .operands = "[RUNTIME]",
        .summary = "Says what can be measured on this machine, and how to mend the rest.\n"
                   "RUNTIME is the name or path of an OpenMP library (default: libomp.so.5).\n"
                   "Fails only if nothing can be measured on it.",
        .example = "ompscope doctor libomp.so.5",
        .most = 1,
        .needs = "at most one OpenMP library"};
    char **operands = options_parse(&usage, argc, argv);
    if (!operands)
        return EXIT_USAGE;
    struct examination exam = {.page = page_new(wants_colour(stdout)),
                               .runtime = operands[0] ? operands[0] : "libomp.so.5"};
    struct probe probe = probe_run(exam.runtime, "--events=all");
    exam.profile = probe.profile;
    check_runtime(&exam, &probe);
    check_gcc(&exam);
    check_bare_name(&exam);
    if (exam.profile)
        check_extras(&exam);
    check_cupti(&exam);
    check_clock(&exam);
    check_shared_memory(&exam);
    check_settings(&exam);
    if (exam.profile)
        list_callbacks(&exam);
    bool is_good = page_print(&exam.page) && exam.profile;
    probe_clear(&probe);
    return is_good ? EXIT_SUCCESS : EXIT_FAILURE;
}
