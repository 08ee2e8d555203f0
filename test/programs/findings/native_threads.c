// The main thread never uses OpenMP. It runs 300 ms of serial code around two threads that do.
#include <pthread.h>
#include <unistd.h>

static void *fork_team(void *unused)
{
#pragma omp parallel num_threads(2)
    usleep(10000);
    return unused;
}

int main(void)
{
    for (int turn = 0; turn < 2; turn++) {
        usleep(100000);
        pthread_t thread;
        pthread_create(&thread, NULL, fork_team, NULL);
        pthread_join(thread, NULL);
    }
    usleep(100000);
    return 0;
}
