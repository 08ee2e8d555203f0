// One target region under two callers, and once more in a pause.
#include <omp.h>

static int data[1000];

static __attribute__((noinline)) void scale(void)
{
#pragma omp target map(tofrom : data) // @target
    data[0]++;
}

static __attribute__((noinline)) void twice(void)
{
    for (volatile int i = 0; i < 2; i++)
        scale();
}

int main(void)
{
    omp_get_max_threads();
    twice();
    omp_control_tool(omp_control_tool_pause, 0, 0);
    scale();
    omp_control_tool(omp_control_tool_start, 0, 0);
    scale();
    return data[0] != 4;
}
