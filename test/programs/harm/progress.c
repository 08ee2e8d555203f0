// progress FILE ROUNDS: keeps in FILE, per thread, how many loops have begun and how many have
// ended.
#include <fcntl.h>
#include <omp.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

static volatile _Thread_local int sink;

int main(int argc, char **argv)
{
    if (argc != 3)
        return 1;
    long rounds = strtol(argv[2], NULL, 10);
    volatile uint64_t(*counts)[2] =
        mmap(NULL, 2 * sizeof *counts, PROT_WRITE, MAP_SHARED, open(argv[1], O_RDWR), 0);
#pragma omp parallel num_threads(2)
    {
        volatile uint64_t *own = counts[omp_get_thread_num()];
        for (long round = 0; round < rounds; round++) {
            own[0]++;
#pragma omp for nowait
            for (int i = 0; i < 2; i++)
                sink = i;
            own[1]++;
        }
    }
    return 0;
}
