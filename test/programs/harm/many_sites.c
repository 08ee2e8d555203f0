// Passes 3,000 distinct barriers 100 times, and is then killed.
#include <signal.h>

#define TEN_TIMES(code) code code code code code code code code code code
#define THREE_BARRIERS _Pragma("omp barrier") _Pragma("omp barrier") _Pragma("omp barrier")

int main(void)
{
#pragma omp parallel num_threads(1)
    for (int round = 0; round < 100; round++) {
        TEN_TIMES(TEN_TIMES(TEN_TIMES(THREE_BARRIERS)))
    }
    return raise(SIGKILL);
}
