// With one of these macros, needs something that libomp lacks for GCC's code.
#include <omp.h>
#include <stdio.h>

int main(void)
{
    int sum = 0;
    puts("started");
#if defined(TARGET)
#pragma omp target teams reduction(+ : sum)
    sum++;
#elif defined(SCAN)
    int sums[8];
#pragma omp parallel for reduction(inscan, + : sum)
    for (int i = 0; i < 8; i++) {
        sum += i;
#pragma omp scan inclusive(sum)
        sums[i] = sum;
    }
    sum = sums[5];
#elif defined(DETACH)
    omp_event_handle_t event;
#pragma omp task detach(event) shared(sum)
    sum++;
    omp_fulfill_event(event);
#elif defined(CANCEL)
#pragma omp parallel
    {
#pragma omp cancel parallel
    }
#elif defined(MEMORY)
    sum = omp_target_is_present(&sum, 0);
#endif
    return sum;
}
