// Scans C, C++ and Fortran source text for OpenMP directives.
#pragma once

#include <glib.h>

// The variants of a directive in the branches of an #if have the same `statement_line`.
struct pragma {
    unsigned line, last_line;
    unsigned statement_line; // the first line below that is more than a brace or a comment
    unsigned end_line;       // of the statement that it applies to; UINT_MAX if unknown
    unsigned directives;     // a bit for each enum directive that it can cause, or AT_MACRO
};

// Of struct pragma, in order of lines. Overwrites `contents`, the text of the file `path`.
GArray *pragmas_scan(char *contents, const char *path);
