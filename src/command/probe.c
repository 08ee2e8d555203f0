#include "command/probe.h"

#include "command/commands.h"
#include "output_files.h"
#include "support/files.h"
#include "support/text.h"

#include <dlfcn.h>

static void do_nothing(void *data)
{
    (void)data;
}

// The program that is measured. GCC's entry point is the simplest, and every runtime has it.
int command_probe(int argc, char **argv)
{
    void (*run_parallel)(void (*body)(void *), void *data, unsigned threads, unsigned flags) = NULL;
    void *runtime = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
    if (runtime)
        *(void **)&run_parallel = dlsym(runtime, "GOMP_parallel");
    if (!run_parallel) {
        print_error("%s", argc == 2 ? dlerror() : "probe is for `ompscope doctor`");
        return EXIT_FAILURE;
    }
    run_parallel(do_nothing, NULL, 2, 0);
    return EXIT_SUCCESS;
}

// The user's settings are checked apart, and must not change what the probe finds.
static GStrv environment_without_settings(void)
{
    g_auto(GStrv) all = g_get_environ();
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **entry = all; *entry; entry++)
        if (!g_str_has_prefix(*entry, "OMPSCOPE_") &&
            !g_str_has_prefix(*entry, "OMP_TOOL_LIBRARIES="))
            g_strv_builder_add(kept, *entry);
    return g_strv_builder_end(kept);
}

static char *first_message(const char *output)
{
    static const char prefix[] = "ompscope: ";
    const char *found = strstr(output, prefix);
    const char *start = found ? found + strlen(prefix) : output;
    return g_strndup(start, strcspn(start, "\n"));
}

struct probe probe_run(const char *runtime, const char *option)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_dir_make_tmp("ompscope-doctor-XXXXXX", &error);
    if (!folder)
        return (struct probe){.said = g_strdup(error->message)};
    g_autofree char *command = g_file_read_link("/proc/self/exe", NULL), *output = NULL;
    g_autofree char *profile = g_build_filename(folder, output_file(OUTPUT_PROFILE), NULL);
    g_auto(GStrv) environment = environment_without_settings();
    const char *arguments[] = {
        command, "run", "--outputs=profile", "--dir", folder, option, "--", command, "probe",
        runtime, NULL};
    g_spawn_sync(NULL, (char **)arguments, environment, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL,
                 NULL, &output, NULL, &error);
    struct probe probe = {json_load_file(profile, 0, NULL),
                          error ? g_strdup(error->message) : first_message(output)};
    remove_tree(folder);
    return probe;
}

void probe_clear(struct probe *probe)
{
    json_decref(probe->profile);
    g_free(probe->said);
}
