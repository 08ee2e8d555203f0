#include "symbols/names.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <stdio.h>
#include <string.h>

#define TARGET_PREFIX "__omp_offloading_"

bool name_is_outlined(const char *symbol)
{
    return strstr(symbol, ".omp") || strstr(symbol, "._omp_") ||
           g_str_has_prefix(symbol, TARGET_PREFIX);
}

bool name_is_mangled(const char *symbol)
{
    return g_str_has_prefix(symbol, "_Z");
}

// clang names a target region __omp_offloading_<device>_<file>_<function>_l<line>.
static const char *unwrap_target(char *symbol)
{
    int start = 0;
    (void)sscanf(symbol, TARGET_PREFIX "%*x_%*x_%n", &start);
    char *line = start ? g_strrstr(symbol + start, "_l") : NULL;
    if (!line)
        return symbol;
    *line = '\0';
    return symbol + start;
}

// A procedure of a module is _QM<module>P<name> to flang, and __<module>_MOD_<name> to gfortran.
static const char *unwrap_fortran(const char *symbol)
{
    if (g_str_has_prefix(symbol, "_Q") && strrchr(symbol, 'P'))
        return strrchr(symbol, 'P') + 1;
    const char *mark = g_str_has_prefix(symbol, "__") ? strstr(symbol, "_MOD_") : NULL;
    return mark ? mark + strlen("_MOD_") : symbol;
}

char *name_of_owner(const char *symbol)
{
    g_autofree char *stem = g_strndup(symbol, strcspn(symbol, "."));
    const char *owner = unwrap_fortran(unwrap_target(stem));
    if (!*owner)
        return NULL;
    char *demangled = name_is_mangled(owner) ? cplus_demangle_v3(owner, DMGL_NO_OPTS) : NULL;
    return demangled ? demangled : g_strdup(owner);
}

char *name_of_variable(const char *symbol)
{
    char *name = name_is_mangled(symbol) ? name_of_owner(symbol) : NULL;
    if (name)
        return name;
    // flang writes names in lower case, each after a capital that says what it is.
    if (g_str_has_prefix(symbol, "_Q") && strrchr(symbol, 'E'))
        return g_strdup(strrchr(symbol, 'E') + 1);
    // A function's static variable is "function.name" to clang, and "name.1" to GCC.
    const char *dot = *symbol == '.' ? NULL : strchr(symbol, '.');
    const char *start = dot && !g_ascii_isdigit(dot[1]) ? dot + 1 : symbol;
    return dot ? g_strndup(start, strcspn(start, ".")) : g_strdup(symbol);
}
