// The OpenMP directives in source files, to settle the lines that compilers get wrong.
#pragma once

#include <glib.h>

#include "symbols/images.h"

struct sources;
struct source;

struct sources *sources_new(void);
void sources_free(struct sources *sources);

// NULL if `path` is NULL or unreadable, or has changed since the image's file was written.
const struct source *sources_get(struct sources *sources, const struct image *image,
                                 const char *path);

// The line of one of `directives`, a set, that `line` is part of or the first statement after; or
// 0.
unsigned source_directive_at(const struct source *source, unsigned line, unsigned directives);

// The line of the innermost of `directives`, a set, whose construct holds `line` in the function
// that begins on line `first`; or 0. `hint`, if not 0, is a line that can tell variants apart.
unsigned source_directive_around(const struct source *source, unsigned first, unsigned line,
                                 unsigned hint, unsigned directives);

// The line of the last of `directives`, a set, that reaches into lines `first` to `last`; or 0.
unsigned source_last_directive(const struct source *source, unsigned first, unsigned last,
                               unsigned directives);

// The line of the first of `directives`, a set, on or below `line`; or 0.
unsigned source_next_directive(const struct source *source, unsigned line, unsigned directives);

// Counts, up to 2, the directives of this kind from line `first` to `last`. `line` gets the first.
unsigned source_directives_between(const struct source *source, unsigned first, unsigned last,
                                   enum directive directive, unsigned *line);
