#include "analysis/variables.h"

// Takes "[0:n][:]" or "(1:n)" off the end.
static char *without_sections(const char *expression)
{
    size_t length = strlen(expression), end = length;
    int depth = 0;
    for (size_t i = length; i-- > 0;) {
        bool closes = strchr("])", expression[i]) != NULL;
        if (depth == 0 && !closes)
            break;
        depth += closes - (strchr("[(", expression[i]) != NULL);
        if (depth == 0 && i > 0)
            end = i;
    }
    return g_strndup(expression, end);
}

// The mapper has a name of its own for the structure: "v.cells[0:v.n]" is the member "cells".
static char *member_in(const char *expression)
{
    g_autofree char *path = without_sections(expression);
    const char *separator = path + strcspn(path, ".%");
    return g_strdup(*separator ? separator + 1 : "(structure)");
}

static char *describe_map(uint64_t type)
{
    static const char *const directions[] = {"alloc", "to", "from", "tofrom"};
    if (type & MAP_IS_PRIVATE)
        return g_strdup("firstprivate");
    return g_strconcat(type & MAP_IMPLICIT ? "implicit, " : "", type & MAP_ALWAYS ? "always, " : "",
                       type & MAP_DELETE ? "delete" : directions[type & (MAP_TO | MAP_FROM)], NULL);
}

struct variable_name variable_name_at(const struct recording *recording, const struct lines *lines,
                                      unsigned site)
{
    const struct label *item = recording_label(recording, site, LABEL_VARIABLE),
                       *member = recording_label(recording, site, LABEL_MEMBER),
                       *part = recording_label(recording, site, LABEL_PART),
                       *global = recording_label(recording, site, LABEL_GLOBAL);
    const char *symbol = global ? lines_at(lines, (uint16_t)global->number)->function : "";
    struct variable_name variable = {0};
    if (item && *item->text)
        variable.name = without_sections(item->text);
    else if (*symbol)
        variable.name = g_strdup(symbol);
    if (item && !part)
        variable.map = describe_map(item->number);
    if (variable.name && part) {
        variable.member = g_strdup(part->text);
    } else if (variable.name && member) {
        variable.member = member_in(member->text);
        variable.member_map = describe_map(member->number);
    }
    return variable;
}

void variable_name_clear(struct variable_name *variable)
{
    g_free(variable->name);
    g_free(variable->member);
    g_free(variable->map);
    g_free(variable->member_map);
}

char *variable_full_name(const struct recording *recording, const struct lines *lines,
                         unsigned site)
{
    struct variable_name variable = variable_name_at(recording, lines, site);
    char *name = variable.member && *variable.member != '('
                     ? g_strjoin(".", variable.name, variable.member, NULL)
                     : g_strdup(variable.name);
    variable_name_clear(&variable);
    return name;
}
