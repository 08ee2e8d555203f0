// Exits with the status that its argument says.
#include <stdlib.h>

static _Atomic int sink;

int main(int argc, char **argv)
{
#pragma omp parallel num_threads(2)
    sink++;
    return argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
}
