/* Storms of nearly empty constructs on all threads: `storms NAME [SCALE]`.
 * At scale 1 each gives the floor about two million events a thread. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double events_per_thread = 2e6;

/* The compiler removes a construct that is entirely empty. */
static inline void almost_nothing(void)
{
    __asm__ volatile("" ::: "memory");
}

static void fork_storm(long rounds)
{
    for (long round = 0; round < rounds; round++) {
#pragma omp parallel
        almost_nothing();
    }
}

static void loop_storm(long rounds)
{
#pragma omp parallel
    {
        int threads = omp_get_num_threads();
        for (long round = 0; round < rounds; round++) {
#pragma omp for schedule(static)
            for (int i = 0; i < threads; i++)
                almost_nothing();
        }
    }
}

static void barrier_storm(long rounds)
{
#pragma omp parallel
    for (long round = 0; round < rounds; round++) {
        almost_nothing();
#pragma omp barrier
    }
}

static void lock_storm(long rounds)
{
#pragma omp parallel
    {
        omp_lock_t lock;
        omp_init_lock(&lock);
        for (long round = 0; round < rounds; round++) {
            omp_set_lock(&lock);
            almost_nothing();
            omp_unset_lock(&lock);
        }
        omp_destroy_lock(&lock);
    }
}

static void split(long splits)
{
    if (splits == 0)
        return;
    long left = splits / 2;
#pragma omp task
    split(left);
#pragma omp task
    split(splits - 1 - left);
#pragma omp taskwait
}

static void task_storm(long rounds)
{
#pragma omp parallel
#pragma omp single
    split(rounds * omp_get_num_threads());
}

static const struct {
    const char *name;
    void (*run)(long rounds);
    int events_per_round;
} storms[] = {
    {"forks", fork_storm, 5}, /* six on the primary, four on a worker */
    {"loops", loop_storm, 4}, {"barriers", barrier_storm, 2},
    {"locks", lock_storm, 3}, {"tasks", task_storm, 8},
};

/* getrusage would carry over the peak of the process that started this one. */
static void print_peak_memory(int status, void *argument)
{
    (void)status;
    (void)argument;
    FILE *file = fopen("/proc/self/status", "r");
    if (!file)
        return;
    static const char key[] = "VmHWM:";
    char line[256];
    while (fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            printf("peak_kib %ld\n", strtol(line + strlen(key), NULL, 10));
    fclose(file);
}

/* Registered ahead of every library's handlers, it runs last and sees a tool's finalizer too. */
static void watch_memory(void)
{
    on_exit(print_peak_memory, NULL);
}
static void (*const run_first)(void)
    __attribute__((section(".preinit_array"), used)) = watch_memory;

int main(int argc, char **argv)
{
    double scale = argc > 2 ? strtod(argv[2], NULL) : 1;
    for (size_t i = 0; argc > 1 && scale > 0 && i < sizeof storms / sizeof *storms; i++) {
        if (strcmp(argv[1], storms[i].name) != 0)
            continue;
        int threads = 0;
#pragma omp parallel
        if (omp_get_thread_num() == 0)
            threads = omp_get_num_threads();

        double start = omp_get_wtime();
        storms[i].run((long)(scale * events_per_thread) / storms[i].events_per_round);
        printf("inside_ns %.0f\nthreads %d\n", (omp_get_wtime() - start) * 1e9, threads);
        return EXIT_SUCCESS;
    }
    fputs("usage: storms forks|loops|barriers|locks|tasks [SCALE]\n", stderr);
    return EXIT_FAILURE;
}
