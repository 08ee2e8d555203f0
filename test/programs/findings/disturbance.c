// Prints the share of the busiest core's time that the machine gives to other work.
#include <omp.h>
#include <stdio.h>

int main(void)
{
    const double seconds = 1, longest_step = 200e-6;
    double lost = 0;
#pragma omp parallel num_threads(2) reduction(max : lost)
    {
        double last = omp_get_wtime(), end = last + seconds, gaps = 0;
        while (last < end) {
            double now = omp_get_wtime();
            gaps += now - last > longest_step ? now - last : 0;
            last = now;
        }
        lost = gaps;
    }
    printf("%f\n", lost / seconds);
    return 0;
}
