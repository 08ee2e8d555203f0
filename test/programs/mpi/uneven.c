// Thread 1 sleeps for argv[1] milliseconds, while thread 0 has nothing to do.
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    useconds_t pause = argc > 1 ? 1000 * (useconds_t)strtoul(argv[1], NULL, 10) : 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        usleep(pause);
    return 0;
}
