// A subcommand's command line.
#pragma once

#include <glib.h>
#include <stdbool.h>

struct usage {
    const char *operands, *summary, *example;
    const GOptionEntry *entries; // or NULL
    int fewest, most;            // operands
    const char *needs;           // "one results folder"
    bool runs_a_program;         // so options end at the first operand
};

// Answers --help, and takes the options out of the arguments. False after a message.
bool options_read(const struct usage *usage, int *argc, char ***argv);
// The same. Returns the operands, ending with NULL; or NULL, after a message.
char **options_parse(const struct usage *usage, int argc, char **argv);

// The items of a list as people type one, in lower case.
GStrv options_split(const char *list);
// The index of `item` among the `choices`, which end with NULL; or -1, after a message.
int options_choose(const char *what, const char *item, const char *const *choices);
// For settings_read_environment().
void options_complain(const char *text, bool has_default);
