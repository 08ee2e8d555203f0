#include "command/options.h"

#include "support/text.h"

// As after an unset variable in a script. GOption would take the next option for the value.
static const char *find_bare_option(const struct usage *usage, char **word)
{
    for (; *word && !g_str_equal(*word, "--") && (**word == '-' || !usage->runs_a_program); word++)
        for (const GOptionEntry *entry = usage->entries; entry && entry->long_name; entry++) {
            if (entry->arg == G_OPTION_ARG_NONE || !g_str_has_prefix(*word, "--") ||
                !g_str_equal(*word + 2, entry->long_name))
                continue;
            if (!word[1] || g_str_has_prefix(word[1], "--"))
                return *word;
            word++;
            break;
        }
    return NULL;
}

static GOptionContext *describe(const struct usage *usage)
{
    GOptionContext *options = g_option_context_new(usage->operands);
    g_autofree char *example = g_strdup_printf("Example:\n  %s\n", usage->example);
    g_option_context_set_summary(options, usage->summary);
    g_option_context_set_description(options, example);
    g_option_context_set_strict_posix(options, usage->runs_a_program);
    if (usage->entries)
        g_option_context_add_main_entries(options, usage->entries, NULL);
    return options;
}

bool options_read(const struct usage *usage, int *argc, char ***argv)
{
    const char *name = **argv, *bare = find_bare_option(usage, *argv + 1);
    g_autoptr(GOptionContext) options = describe(usage);
    g_autoptr(GError) error = NULL;
    if (bare)
        print_error("%s needs a value; see `ompscope %s --help`", bare, name);
    else if (!g_option_context_parse(options, argc, argv, &error))
        print_error("%s; see `ompscope %s --help`", error->message, name);
    return !bare && !error;
}

char **options_parse(const struct usage *usage, int argc, char **argv)
{
    const char *name = argv[0];
    if (!options_read(usage, &argc, &argv))
        return NULL;
    int first = 1 + (argc > 1 && strcmp(argv[1], "--") == 0);
    if (argc - first < usage->fewest || argc - first > usage->most) {
        print_error("%s takes %s; see `ompscope %s --help`", name, usage->needs, name);
        return NULL;
    }
    argv[argc] = NULL;
    return argv + first;
}

GStrv options_split(const char *list)
{
    g_autofree char *lower = g_ascii_strdown(list, -1);
    g_auto(GStrv) pieces = g_strsplit_set(lower, ",; \t\r\n\"'", -1);
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    for (char **piece = pieces; *piece; piece++)
        if (**piece)
            g_strv_builder_add(items, *piece);
    return g_strv_builder_end(items);
}

int options_choose(const char *what, const char *item, const char *const *choices)
{
    g_autofree char *bare = g_strstrip(g_strdup(item));
    for (int i = 0; choices[i]; i++)
        if (g_ascii_strcasecmp(bare, choices[i]) == 0)
            return i;
    g_autofree char *valid = g_strjoinv(", ", (char **)choices);
    print_error("%s: '%s' is not one of %s", what, item, valid);
    return -1;
}

void options_complain(const char *text, bool has_default)
{
    (void)has_default;
    print_error("%s", text);
}
