// The variable that a site's labels name.
#pragma once

#include "analysis/lines.h"

struct variable_name {
    char *name;   // without its array section; NULL if nothing names it
    char *member; // NULL unless it is only a part; in parentheses if the program has no name for it
    char *map, *member_map; // "always, to"; NULL if unknown
};

struct variable_name variable_name_at(const struct recording *recording, const struct lines *lines,
                                      unsigned site);
void variable_name_clear(struct variable_name *variable);

// "mesh.cells", or NULL. The caller frees it.
char *variable_full_name(const struct recording *recording, const struct lines *lines,
                         unsigned site);
