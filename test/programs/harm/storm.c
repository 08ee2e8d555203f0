// storm loops|tasks COUNT: runs so many, then prints its own peak resident memory.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile _Thread_local int sink;

static void loops(long count)
{
#pragma omp parallel num_threads(2)
    for (long round = 0; round < count / 2; round++) {
#pragma omp for nowait
        for (int i = 0; i < 2; i++)
            sink = i;
    }
}

static void tasks(long count)
{
#pragma omp parallel num_threads(2)
    for (long round = 0; round < count / 2; round++) {
#pragma omp task
        sink = 1;
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 1;
    (strcmp(argv[1], "tasks") == 0 ? tasks : loops)(strtol(argv[2], NULL, 10));
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return 1;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, "VmHWM:", 6) == 0)
            fputs(line, stdout);
    return fclose(status);
}
