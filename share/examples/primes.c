// oversubscription: counts primes on a number of threads that suited some larger machine.
#include "example.h"

#include <omp.h>
#include <stdio.h>

enum {
    LIMIT = 6000000,
};

static bool is_prime(int number)
{
    for (int divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return true;
}

int main(int argc, char **argv)
{
    if (!is_fixed(argc, argv))
        omp_set_num_threads(4 * omp_get_num_procs());
    int primes = 0;
#pragma omp parallel for schedule(dynamic, 4096) reduction(+ : primes)
    for (int number = 2; number < LIMIT; number++)
        primes += is_prime(number);
    printf("primes: %d\n", primes);
    return 0;
}
