// Turns the names that compilers give functions back into the names that programmers gave them.
#pragma once

#include <stdbool.h>

// Whether the compiler made this function from the body of a construct.
bool name_is_outlined(const char *symbol);

bool name_is_mangled(const char *symbol);

// The user's function that `symbol` is, or is a part or copy of, without parameter types. NULL if
// the symbol doesn't say, as with clang's tasks. The caller frees it.
char *name_of_owner(const char *symbol);

// Without what the compiler adds to a static or Fortran variable. The caller frees it.
char *name_of_variable(const char *symbol);
