// Linked with --wrap=__kmpc_omp_task, this delays some threads that have queued a task. An untied
// task's last part then often ends on another thread first, where no event tells of that.
#include <time.h>

int real_queue(void *place, int thread, void *task) __asm__("__real___kmpc_omp_task");
int slow_queue(void *place, int thread, void *task) __asm__("__wrap___kmpc_omp_task");

int slow_queue(void *place, int thread, void *task)
{
    static _Thread_local unsigned calls;
    int result = real_queue(place, thread, task);
    if (++calls % 7 == 0)
        nanosleep(&(struct timespec){0, 1}, NULL);
    return result;
}
