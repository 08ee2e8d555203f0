// Every target construct and routine, with known sizes. The argument names the scenario.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    N = 1000
};

struct vector {
    int length;
    double *values;
    float *weights;
};
// clang-format off
#pragma omp declare mapper(struct vector v) map(v, v.values[0:v.length]) map(to: v.weights[0:v.length])

double table[N];
int counts[N];
#pragma omp declare target(counts)

static double *ramp(void)
{
    double *values = malloc(N * sizeof *values);
    for (int i = 0; i < N; i++)
        values[i] = i;
    return values;
}

static double regions(void)
{
    double *a = ramp(), *b = ramp(), *c = ramp();
    #pragma omp target map(to: a[0:N]) map(from: b[0:N / 2]) map(tofrom: c[0:N / 4]) // @region
    for (int i = 0; i < N / 2; i++)
        b[i] = c[i / 2] += a[i];
    #pragma omp target data map(to: a[0:N]) map(from: b[0:N]) // @data
    for (int round = 0; round < 3; round++) {
        #pragma omp target teams distribute parallel for num_teams(1) thread_limit(2) // @teams
        for (int i = 0; i < N; i++)
            b[i] = a[i] + round;
        #pragma omp target update from(b[0:10]) // @update
    }
    #pragma omp target enter data map(to: c[0:N]) device(1) // @enter
    #pragma omp target map(always, to: c[0:5]) device(1) // @always
    c[1] = -1;
    #pragma omp target exit data map(from: c[0:N]) device(1) // @exit
    double result = b[7] + c[1];
    free(a), free(b), free(c);
    return result;
}

static double nowait(void)
{
    double *a = ramp(), *b = ramp();
    #pragma omp target enter data map(to: a[0:N]) nowait depend(out: a[0]) // @nowait_enter
    for (int device = 0; device < 2; device++) {
        #pragma omp target map(to: a[0:N]) map(tofrom: b[0:N]) device(device) nowait depend(inout: a[0]) // @nowait_region
        b[3] += a[3];
    }
    #pragma omp target exit data map(delete: a[0:N]) nowait depend(in: a[0]) // @nowait_exit
    #pragma omp taskwait
    double result = b[3];
    free(a), free(b);
    return result;
}

static double routines(void)
{
    int host = omp_get_initial_device();
    size_t size = N * sizeof(double);
    double *a = ramp(), *b = ramp();
    double *first = omp_target_alloc(size, 0); // @first
    double *second = omp_target_alloc(2 * size, 1); // @second
    omp_target_memcpy(first, a, size, 0, 0, 0, host); // @copy_to
    #pragma omp target is_device_ptr(first) // @pointer
    first[2] *= 10;
    omp_target_memcpy(second, first, size / 2, 0, 0, 1, 0); // @copy_across
    omp_target_associate_ptr(b, second, size, 0, 1); // @associate
    #pragma omp target has_device_addr(second[0:N]) device(1) // @address
    second[2] += 1;
    omp_target_disassociate_ptr(b, 1); // @disassociate
    omp_target_memcpy(a, second, size / 4, 0, 0, host, 1); // @copy_from
    omp_target_free(first, 0); // @free
    omp_target_free(second, 1);
    double result = a[2];
    free(a), free(b);
    return result;
}

static double mapper(void)
{
    struct vector left = {N, ramp(), calloc(N, sizeof(float))};
    struct vector right[2] = {{10, ramp(), calloc(N, sizeof(float))},
                              {20, ramp(), calloc(N, sizeof(float))}};
    #pragma omp target map(tofrom: left, right[0:2]) // @mapper
    left.values[1] += left.weights[1] + right[1].values[2];
    return left.values[1];
}

static double globals(void)
{
    counts[4] = 2;
    #pragma omp target update to(counts[4:100]) // @global_update
    #pragma omp target map(tofrom: table) // @global
    table[1] = counts[4];
    return table[1];
}

static double privates(void)
{
    double small[4] = {1, 2, 3, 4}, large[N] = {5}, result;
    #pragma omp target firstprivate(small, large) map(from: result) // @privates
    result = small[1] + large[0];
    return result;
}

static double more_routines(void)
{
    int host = omp_get_initial_device();
    size_t volume[] = {3, 5}, origin[] = {0, 0}, shape[] = {10, 10};
    double *a = ramp(), *grid = omp_target_alloc(N * sizeof *a, 2);
    omp_target_memcpy_rect(grid, a, sizeof *a, 2, volume, origin, origin, shape, shape, 2, host); // @rectangle
    omp_target_memcpy_async(a + 500, grid, 2 * sizeof *a, 0, 0, host, 2, 0, NULL);
    #pragma omp taskwait
    omp_target_free(grid, 2);
    double result = a[501];
    free(a);
    return result;
}

static double forks(void)
{
    #pragma omp target enter data map(to: table)
    pid_t child = fork();
    if (child == 0)
        exit(0);
    return waitpid(child, NULL, 0) == child;
}

static double child_offloads(void)
{
    #pragma omp target enter data map(to: table)
    pid_t child = fork();
    if (child == 0) {
        #pragma omp target update to(table)
        exit(0);
    }
    return waitpid(child, NULL, 0) == child;
}

static double crash(void)
{
    #pragma omp target map(to: table) // @crash
    abort();
    return 0;
}
// clang-format on

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        double (*run)(void);
    } scenarios[] = {{"regions", regions},
                     {"nowait", nowait},
                     {"routines", routines},
                     {"mapper", mapper},
                     {"globals", globals},
                     {"crash", crash},
                     {"forks", forks},
                     {"privates", privates},
                     {"more_routines", more_routines},
                     {"child_offloads", child_offloads}};
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (argc == 2 && strcmp(argv[1], scenarios[i].name) == 0)
            printf("%g\n", scenarios[i].run());
    return 0;
}
