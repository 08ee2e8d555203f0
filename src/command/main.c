// The `ompscope` command.
#include "command/commands.h"
#include "support/text.h"
#include "terminal/page.h"

#include <glib.h>
#include <locale.h>

static const struct {
    const char *name, *arguments, *purpose;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"run", "[OPTION...] [--] PROGRAM...", "measure a program", command_run},
    {"report", "[OPTION...] DIR", "show results, also after a crash; filter and sort",
     command_report},
    {"export", "DIR OUTPUT...", "write a page, a trace or a table afterwards", command_export},
    {"diff", "[OPTION...] A B", "compare two runs by construct", command_diff},
    {"scale", "[OPTION...] [--] PROGRAM...", "find what stops scaling with threads", command_scale},
    {"doctor", "[RUNTIME]", "say what works on this machine", command_doctor},
    {"finish", NULL, NULL, command_finish}, // the library's
    {"probe", NULL, NULL, command_probe},   // the doctor's
};

static void print_usage(FILE *stream)
{
    fputs("ompscope shows where an OpenMP program's parallel time goes.\n\n", stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (commands[i].purpose)
            fprintf(stream, "  ompscope %-6s %-27s  %s\n", commands[i].name, commands[i].arguments,
                    commands[i].purpose);
    fputs("  ompscope --version\n\nEach command has --help. Without the command: "
          "OMP_TOOL_LIBRARIES=libtool.so ./app\n",
          stream);
}

static int finish_with(const char *text)
{
    return page_print_text(stdout, text) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    const char *name = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (strcmp(name, commands[i].name) == 0) {
            g_autofree char *full_name = g_strconcat("ompscope ", name, NULL);
            g_set_prgname(full_name);
            return commands[i].run(argc - 1, argv + 1);
        }
    if (strcmp(name, "--version") == 0)
        return finish_with("ompscope " OMPSCOPE_VERSION "\n");
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_usage(stdout);
        return finish_with("");
    }
    if (argc > 1)
        print_error("'%s' is not a command", name);
    print_usage(stderr);
    return EXIT_USAGE;
}
