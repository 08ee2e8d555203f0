// The subcommands. Each takes its own arguments, its name first, and returns the exit status.
#pragma once

#include <stdlib.h>

enum {
    EXIT_USAGE = 2,
};

int command_diff(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_export(int argc, char **argv);
int command_finish(int argc, char **argv);
int command_probe(int argc, char **argv);
int command_report(int argc, char **argv);
int command_run(int argc, char **argv);
int command_scale(int argc, char **argv);
