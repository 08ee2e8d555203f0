// Environment variables that are meant for one process only, and that its children must not see.
#pragma once

// Lists them as NAME=VALUE, each between semicolons.
#define LENT_VARIABLE "_OMPSCOPE_LENT"

// Sets the variable, unless it has a value.
void lend_variable(const char *name, const char *value);
// Blanks the entries that this process has inherited from such a list. Before main() only.
void lent_take_back(char **environment);
