// The main thread uses no construct. It runs 300 ms of serial code around two threads that do.
#include <omp.h>
#include <pthread.h>
#include <unistd.h>

static void *fork_team(void *unused)
{
#pragma omp parallel num_threads(2)
    usleep(omp_get_thread_num() ? 200000 : 100000);
    return unused;
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1)
        omp_set_num_threads(2);
    for (int turn = 0; turn < 2; turn++) {
        usleep(100000);
        pthread_t thread;
        pthread_create(&thread, NULL, fork_team, NULL);
        pthread_join(thread, NULL);
    }
    usleep(100000);
    return 0;
}
