// clang counts the launch as part of make(), which is inlined just before it.
#include <stdlib.h>

enum {
    SIZE = 100000
};

static double *make(double value)
{
    double *values = malloc(SIZE * sizeof *values);
    for (int i = 0; values && i < SIZE; i++)
        values[i] = value;
    return values;
}

__attribute__((noinline)) static void solve(void)
{
    double *in = make(1), *out = make(0);
    for (int device = 0; device < 2; device++) {
#pragma omp target device(device) map(to : in[0 : SIZE]) map(from : out[0 : SIZE]) // @target
        for (int i = 0; i < SIZE; i++)
            out[i] = in[i] + device;
    }
    free(in);
    free(out);
}

int main(void)
{
    solve();
}
