// Each way to waste transfers or allocations, and with a second argument its cure.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    N = 4096,
    ROUNDS = 5,
    LARGE = 10 << 20
};

static double *filled(size_t count, double value)
{
    double *values = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = value;
    return values;
}

static double *a, *b;
static bool is_fixed;

// clang-format off
static void duplicate(void)
{
    #pragma omp target data map(to: a[0:N]) map(tofrom: b[0:N])
    for (int round = 0; round < ROUNDS; round++) {
        #pragma omp target update to(a[0:N]) if(!is_fixed) // @duplicate
        #pragma omp target
        b[round] += a[round];
    }
}

static void comes_back(void)
{
    #pragma omp target data map(to: a[0:N]) if(is_fixed)
    #pragma omp target map(tofrom: a[0:N], b[0:N]) // @comes_back
    b[0] += a[0];
}

static void goes_back(void)
{
    #pragma omp target data map(to: b[0:N])
    for (int round = 0; round < ROUNDS; round++) {
        #pragma omp target
        b[0] += 1;
        #pragma omp target update from(b[0:N])
        #pragma omp target update to(b[0:N]) if(!is_fixed) // @goes_back
    }
}

static void fetched_again(void)
{
    #pragma omp target data map(alloc: b[0:N])
    {
        #pragma omp target
        for (int i = 0; i < N; i++)
            b[i] = i + 5;
        for (int round = 0; round < ROUNDS; round++) {
            #pragma omp target update from(b[0:N]) if(!is_fixed || round == 0) // @fetched_again
        }
    }
}

static void reallocated(void)
{
    #pragma omp target data map(tofrom: b[0:N])
    #pragma omp target data map(alloc: a[0:N]) if(is_fixed)
    for (int round = 0; round < ROUNDS; round++) {
        #pragma omp target map(alloc: a[0:N]) // @reallocated
        b[0] += a[0] = round;
    }
}

static void unused_allocation(void)
{
    #pragma omp target map(tofrom: b[0:N])
    b[0] += 1;
    #pragma omp target enter data map(alloc: a[0:N]) if(!is_fixed) // @unused_allocation
    #pragma omp target exit data map(delete: a[0:N])
}

static void overwritten(void)
{
    #pragma omp target enter data map(alloc: a[0:N]) if(is_fixed)
    #pragma omp target enter data map(to: a[0:N]) // @overwritten
    a[N / 3] = 7;
    #pragma omp target map(always, to: a[0:N]) map(tofrom: b[0:N])
    b[0] += a[N / 3];
}

static void never_read(void)
{
    #pragma omp target enter data map(to: a[0:N])
    #pragma omp target map(tofrom: b[0:N])
    b[0] += a[0];
    a[0] = 9;
    #pragma omp target update to(a[0:N / 2]) if(!is_fixed) // @never_read
}

// Nothing below is wasteful.

static void equal_arrays(void)
{
    double *twin = filled(N, 1);
    #pragma omp target map(to: a[0:N], twin[0:N]) map(tofrom: b[0:N])
    b[0] += a[0] + twin[0];
    // Another array, where that one was.
    double *successor = twin;
    #pragma omp target map(to: successor[0:N])
    successor[0] = 0;
    #pragma omp target map(to: a[0:N]) device(1)
    a[0] = 0;
    free(twin);
}

static void reset_sum(void)
{
    double sum = 0;
    #pragma omp target data map(alloc: sum)
    for (int round = 0; round < ROUNDS; round++) {
        sum = 0;
        #pragma omp target map(always, tofrom: sum)
        sum += 3;
    }
    b[0] = sum;
}

static void same_result(void)
{
    #pragma omp target data map(to: b[0:N])
    for (int round = 0; round < ROUNDS; round++) {
        #pragma omp target
        b[0] = 7;
        #pragma omp target update from(b[0:N])
    }
}

static void for_a_library(void)
{
    double *on_device = a;
    #pragma omp target data map(to: on_device[0:N])
    #pragma omp target data use_device_ptr(on_device)
    b[0] = on_device != NULL;
}

static void resend(size_t count, int rounds, bool changes)
{
    double *values = filled(count, 1);
    #pragma omp target data map(alloc: values[0:count])
    for (int round = 0; round < rounds; round++) {
        values[count / 7 + 20] += changes;
        #pragma omp target map(always, to: values[0:count]) // @resend
        values[0] = 0;
    }
    free(values);
}
// clang-format on

static void one_changes(void)
{
    resend(N, ROUNDS, true);
}

// Until well past what is hashed whole.
static void one_changes_for_long(void)
{
    resend(LARGE / 16, 32, true);
}

static void storm(void)
{
    resend(LARGE / 10, 8, false); // uses up what is hashed for free
    resend(128, 10000, false);
}

static void large(void)
{
    resend(LARGE, 3, false);
}

int main(int argc, char **argv)
{
#define SCENARIO(function) {#function, function}
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        SCENARIO(duplicate),     SCENARIO(comes_back),           SCENARIO(goes_back),
        SCENARIO(fetched_again), SCENARIO(reallocated),          SCENARIO(unused_allocation),
        SCENARIO(overwritten),   SCENARIO(never_read),           SCENARIO(equal_arrays),
        SCENARIO(reset_sum),     SCENARIO(same_result),          SCENARIO(for_a_library),
        SCENARIO(one_changes),   SCENARIO(one_changes_for_long), SCENARIO(large),
        SCENARIO(storm)};
    a = filled(N, 1);
    b = filled(N, 2);
    is_fixed = argc > 2;
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (argc > 1 && strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
    printf("%g\n", b[0]);
    return 0;
}
