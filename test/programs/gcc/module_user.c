#include <stdio.h>
#include <stdlib.h>

int entry(void);

int main(int argc, char **argv)
{
    const char *tunables = getenv("GLIBC_TUNABLES");
    printf("%d %s %d %s\n", argc, argv[0], entry(), tunables ? tunables : "no tunables");
    return 0;
}
