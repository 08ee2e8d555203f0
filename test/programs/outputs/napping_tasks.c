// On one thread the tasks run at once. On more, they run in the barrier after the `single`.
#include <unistd.h>

int main(void)
{
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 16; i++) {
#pragma omp task // @task
        usleep(25000);
    }
    return 0;
}
