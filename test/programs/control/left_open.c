// User regions that are still open when their thread ends.
#include "../numbers/stopwatch.h"

#include <ompscope.h>
#include <pthread.h>
#include <stdlib.h>

static void *leave_open(void *unused)
{
    ompscope_begin("open"); // @open
    nap("open", NAP_MS);
    return unused;
}

static void returns(void)
{
    leave_open(NULL);
}

static void exits(void)
{
    leave_open(NULL);
    exit(0);
}

static void plain_thread(void)
{
    pthread_t thread;
    omp_get_max_threads();
    pthread_create(&thread, NULL, leave_open, NULL);
#pragma omp parallel num_threads(2)
    doze(NAP_MS);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"returns", returns}, {"exits", exits}, {"plain_thread", plain_thread}, {NULL, NULL}};
    return run_scenario(scenarios, argc, argv);
}
