// storm loops|tasks COUNT [THREADS]: runs so many, then prints its own peak resident memory.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile _Thread_local int sink;
static int threads = 2;

static void loops(long count)
{
#pragma omp parallel num_threads(threads)
    for (long round = 0; round < count / threads; round++) {
#pragma omp for nowait
        for (int i = 0; i < threads; i++)
            sink = i;
    }
}

static void tasks(long count)
{
#pragma omp parallel num_threads(threads)
    for (long round = 0; round < count / threads; round++) {
#pragma omp task
        sink = 1;
    }
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 1;
    if (argc > 3)
        threads = (int)strtol(argv[3], NULL, 10);
    (strcmp(argv[1], "tasks") == 0 ? tasks : loops)(strtol(argv[2], NULL, 10));
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return 1;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, "VmHWM:", 6) == 0)
            fputs(line, stdout);
    return fclose(status);
}
