#include "gomp/lent.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_LIST = 512,
};

void lend_variable(const char *name, const char *value)
{
    if (getenv(name))
        return;
    char list[LONGEST_LIST];
    const char *earlier = getenv(LENT_VARIABLE);
    snprintf(list, sizeof list, "%s;%s=%s;", earlier ? earlier : "", name, value);
    setenv(LENT_VARIABLE, list, 1);
    setenv(name, value, 1);
}

// The array keeps its length, as some runtimes look for the auxiliary vector behind it.
void lent_take_back(char **environment)
{
    static char blank[] = LENT_VARIABLE "=";
    const char *list = getenv(LENT_VARIABLE);
    for (char **entry = environment; list && *list && *entry; entry++) {
        char item[LONGEST_LIST];
        snprintf(item, sizeof item, ";%s;", *entry);
        if (strstr(list, item) || strncmp(*entry, blank, strlen(blank)) == 0)
            *entry = blank;
    }
}
