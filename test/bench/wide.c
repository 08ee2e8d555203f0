// Harder ways to use the runtime than the five storms: `wide NAME [SCALE]`.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void almost_nothing(void)
{
    __asm__ volatile("" ::: "memory");
}

static void chunks(long count)
{
#pragma omp parallel for schedule(monotonic : dynamic, 1)
    for (long i = 0; i < count; i++)
        almost_nothing();
}

static void contended(long count)
{
#pragma omp parallel for
    for (long i = 0; i < count; i++) {
#pragma omp critical
        almost_nothing();
    }
}

static void dependences(long count)
{
    static char cells[64];
#pragma omp parallel
#pragma omp single
    for (long i = 0; i < count; i++) {
#pragma omp task depend(in : cells[(i + 7) % 64]) depend(inout : cells[i % 64])
        almost_nothing();
    }
    (void)cells;
}

static void untied(long count)
{
#pragma omp parallel
#pragma omp single
    for (long i = 0; i < count; i++) {
#pragma omp task untied
        almost_nothing();
    }
}

static void taskloops(long count)
{
#pragma omp parallel
#pragma omp single
    for (long round = 0; round < count / 16; round++) {
#pragma omp taskloop num_tasks(16)
        // NOLINTNEXTLINE(clang-diagnostic-sign-*,clang-diagnostic-shorten-*): clang's own counter
        for (int i = 0; i < 16; i++)
            almost_nothing();
    }
}

static void nested(long count)
{
#pragma omp parallel for
    for (long i = 0; i < count; i++) {
#pragma omp parallel
        almost_nothing();
    }
}

static void crowd(long count)
{
#pragma omp parallel num_threads(256)
    for (long round = 0; round < count / 256 / 8; round++) {
#pragma omp for nowait
        for (int i = 0; i < 256; i++)
            almost_nothing();
        if (round % 64 == 0) {
#pragma omp barrier
        }
    }
}

#define TEN_TIMES(code) code code code code code code code code code code
#define BARRIER _Pragma("omp barrier") almost_nothing();

static void sites(long count)
{
#pragma omp parallel
    for (long round = 0; round < count / 10000; round++) {
        TEN_TIMES(TEN_TIMES(TEN_TIMES(TEN_TIMES(BARRIER))))
    }
}

static const struct {
    const char *name;
    void (*run)(long count);
    long count;
} cases[] = {
    {"chunks", chunks, 4000000},          {"contended", contended, 1000000},
    {"dependences", dependences, 400000}, {"untied", untied, 400000},
    {"taskloops", taskloops, 800000},     {"nested", nested, 400000},
    {"crowd", crowd, 16000000},           {"sites", sites, 1000000},
};

int main(int argc, char **argv)
{
    double scale = argc > 2 ? strtod(argv[2], NULL) : 1;
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0) {
            int threads = omp_get_max_threads();
            double start = omp_get_wtime();
            cases[i].run((long)(scale * (double)cases[i].count));
            printf("inside_ns %.0f\nthreads %d\n", (omp_get_wtime() - start) * 1e9, threads);
            return EXIT_SUCCESS;
        }
    return EXIT_FAILURE;
}
