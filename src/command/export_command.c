// `ompscope export`: any output, afterwards.
#include "command/commands.h"
#include "command/options.h"
#include "command/results/report.h"
#include "output_files.h"
#include "settings/settings.h"
#include "support/text.h"

// 0, after a message, for a list that is empty or has a wrong name.
static unsigned choose_outputs(const char *list)
{
    g_auto(GStrv) names = options_split(list);
    unsigned outputs = 0;
    for (char **name = names; *name; name++) {
        int index = options_choose("output", *name, output_names);
        if (index < 0)
            return 0;
        outputs |= 1U << index;
    }
    if (!outputs) {
        g_autofree char *valid = g_strjoinv(", ", (char **)output_names);
        print_error("after the folder, export needs one or more of %s", valid);
    }
    return outputs;
}

int command_export(int argc, char **argv)
{
    g_autofree char *option = NULL;
    const GOptionEntry entries[] = {{"outputs", 0, 0, G_OPTION_ARG_FILENAME, &option,
                                     "The same as naming them after DIR", "LIST"},
                                    {0}};
    const struct usage usage = {
        .operands = "DIR OUTPUT...",
        .summary = "Writes outputs into the results folder DIR, on any machine.\n\n"
                   "  html     report.html, a page to look at\n"
                   "  otf2     traces.otf2, for Vampir\n"
                   "  chrome   trace.json, for Perfetto\n"
                   "  csv      constructs.csv, for a spreadsheet\n"
                   "  folded   stacks.folded, for flame graphs, from a run with call paths\n"
                   "  profile  profile.json\n"
                   "  summary  summary.txt",
        .example = "ompscope export ompscope-solver-20270101-120000 chrome csv",
        .entries = entries,
        .fewest = 1,
        .most = G_MAXINT,
        .needs = "a results folder and the outputs to write"};
    char **operands = options_parse(&usage, argc, argv);
    if (!operands)
        return EXIT_USAGE;
    g_autofree char *named = g_strjoinv(",", operands + 1);
    g_autofree char *list = g_strjoin(",", named, option, NULL);
    unsigned outputs = choose_outputs(list);
    if (!outputs)
        return EXIT_USAGE;
    if (!report_outputs(operands[0], outputs, NULL))
        return EXIT_FAILURE;
    struct page page = page_new(false);
    page_add(&page, STYLE_PLAIN, "Written in %s", operands[0]);
    page_add_outputs(&page, outputs);
    page_end_line(&page);
    return page_print(&page) ? EXIT_SUCCESS : EXIT_FAILURE;
}
