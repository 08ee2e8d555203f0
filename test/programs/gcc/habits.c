// Each scenario prints what must be the same on libgomp and on libomp.
#include <fenv.h>
#include <omp.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void constructs(void)
{
    long sum = 0;
    int tasks = 0;
    for (int round = 0; round < 5; round++) {
#pragma omp parallel // @region
        {
#pragma omp for schedule(dynamic) reduction(+ : sum)
            for (int i = 0; i < 100; i++)
                sum += i;
#pragma omp task // @task
#pragma omp critical
            tasks++;
        }
    }
    printf("%ld %d\n", sum, tasks);
}

static void defaults(void)
{
    omp_sched_t kind;
    int chunk, teams = 0, threads = 0;
    omp_get_schedule(&kind, &chunk);
    printf("schedule %d,%d\n", kind & 0xFF, chunk);
#pragma omp teams reduction(+ : teams, threads)
    {
        teams++;
#pragma omp parallel reduction(+ : threads)
        threads++;
    }
    printf("%d teams, %d threads, %d levels\n", teams, threads, omp_get_max_active_levels());
}

static void newer_routines(void)
{
    omp_alloctrait_t aligned = {omp_atk_alignment, 256};
    omp_allocator_handle_t allocator = omp_init_allocator(omp_default_mem_space, 1, &aligned);
    omp_set_default_allocator(allocator);
    char *blocks[] = {omp_alloc(8, omp_null_allocator), omp_calloc(2, 4, allocator),
                      omp_aligned_alloc(512, 512, allocator),
                      omp_aligned_calloc(512, 2, 256, allocator)};
    blocks[1] = omp_realloc(blocks[1], 4096, allocator, allocator);
    printf("%d %d\n", blocks[1][7], omp_get_default_allocator() == allocator);
    for (int i = 0; i < 4; i++) {
        printf("%d\n", (int)((uintptr_t)blocks[i] % 256));
        omp_free(blocks[i], allocator);
    }
    omp_set_default_allocator(omp_default_mem_alloc);
    omp_destroy_allocator(allocator);
    omp_set_num_teams(5);
    omp_set_teams_thread_limit(1);
    printf("%d %d %d\n", omp_get_max_teams(), omp_get_teams_thread_limit(), omp_get_device_num());
    defaults();
}

static void undeferred_copy(void)
{
    volatile int length = 4;
    int values[4];
    for (int i = 0; i < length; i++)
        values[i] = i;
#pragma omp task if (length < 0) firstprivate(values) // @undeferred
    printf("%d\n", values[3] += 10);
    printf("%d\n", values[3]);
}

static void undeferred_dependent(void)
{
    int value = 0;
#pragma omp parallel
#pragma omp single
    {
#pragma omp task depend(out : value)
        value = usleep(20000) + 1;
#pragma omp task if (0) depend(inout : value) // @dependent
        value *= 10;
#pragma omp task depend(in : value)
        printf("%d\n", value);
    }
}

static int broadcast(int value)
{
    int copy;
#pragma omp single copyprivate(copy) // @copyprivate
    {
        usleep(100000);
        copy = value;
    }
    return copy;
}

static void copyprivate(void)
{
    int sum = broadcast(100);
#pragma omp parallel num_threads(3) reduction(+ : sum)
    for (int i = 1; i <= 3; i++)
        sum += broadcast(i);
    printf("%d\n", sum);
}

static void downwards(void)
{
    volatile size_t top = SIZE_MAX - 5;
    size_t step = SIZE_MAX / 8, counts[4] = {0};
#pragma omp parallel reduction(+ : counts)
    {
#pragma omp for schedule(dynamic) // @downwards
        for (size_t i = top; i > step; i -= step)
            counts[0]++;
#pragma omp for schedule(runtime)
        for (size_t i = top % 100; i > 0; i--)
            counts[1] += i;
#pragma omp for schedule(static, 2) ordered
        for (size_t i = top % 100; i > 5; i--) {
#pragma omp ordered
            printf("%zu ", i);
        }
#pragma omp for schedule(guided) reduction(task, + : step)
        for (size_t i = top % 100; i > 1; i -= 3)
            counts[2] += i;
    }
    printf("%zu %zu %zu\n", counts[0], counts[1], counts[2]);
}

// NOLINTBEGIN(clang-diagnostic-sign-*,clang-diagnostic-shorten-*): clang's own counters
static void taskloops(void)
{
    volatile int ten = 10;
    int values[10], sum = 0, firsts = 0;
    for (int i = 0; i < ten; i++)
        values[i] = i;
#pragma omp parallel
#pragma omp single
    {
#pragma omp taskloop firstprivate(values) reduction(+ : sum) // @taskloop
        for (int i = 0; i < ten; i++)
            sum += values[i];
#pragma omp taskloop reduction(+ : sum)
        for (int i = ten; i < 3; i++)
            sum += 1000;
#pragma omp taskloop reduction(+ : sum) num_tasks(3)
        for (int i = -ten; i < ten; i += 3)
            sum += i;
        int is_first = 1;
#pragma omp taskloop grainsize(strict : 4) firstprivate(is_first) reduction(+ : firsts)
        for (int i = ten; i > 0; i--) {
            firsts += is_first << i;
            is_first = 0;
        }
#pragma omp task depend(iterator(i = 0 : ten - 10), in : values[i]) shared(sum)
        sum++;
    }
    printf("%d %#x\n", sum, firsts);
}
// NOLINTEND(clang-diagnostic-sign-*,clang-diagnostic-shorten-*)

static void task_reduction(void)
{
    int sum = 0;
#pragma omp parallel
#pragma omp for schedule(dynamic) reduction(task, + : sum)
    for (int i = 0; i < 10; i++) {
#pragma omp task in_reduction(+ : sum)
        sum += i;
    }
    printf("%d\n", sum);
}

static void hard_pause(void)
{
    constructs();
    printf("%d\n", omp_pause_resource_all(omp_pause_hard));
    constructs();
}

static void deep_stack(void)
{
#pragma omp parallel
    if (omp_get_thread_num() == 1) {
        volatile char large[200 << 20];
        for (size_t i = 0; i < sizeof large; i += 1 << 16)
            large[i] = 1;
        printf("%d\n", large[0]);
    }
}

static void binding(void)
{
    int cpus[2];
#pragma omp parallel num_threads(2)
    cpus[omp_get_thread_num()] = sched_getcpu();
    printf("apart: %d\n", cpus[0] != cpus[1]);
}

static void placing(void)
{
    int place = 0;
#pragma omp parallel num_threads(2) reduction(+ : place)
    place = omp_get_place_num();
    printf("place %d\n", place);
}

// Of a team of two, after a first one of `setters` has set the mode.
static int count_rounding_up(int setters)
{
    int upward = 0;
#pragma omp parallel num_threads(setters)
    fesetround(FE_UPWARD);
#pragma omp parallel num_threads(2) reduction(+ : upward)
    upward += fegetround() == FE_UPWARD;
    return upward;
}

static void rounding(void)
{
    int upward = count_rounding_up(2);
    printf("%d threads round up, serial code %d\n", upward, fegetround() == FE_UPWARD);
}

static void inherited_rounding(void)
{
    printf("%d threads round up\n", count_rounding_up(1));
}

static void settings(void)
{
    omp_sched_t kind;
    int chunk, threads = 0;
#pragma omp parallel reduction(+ : threads)
    threads++;
    omp_get_schedule(&kind, &chunk);
    printf("%d threads, schedule %d,%d, %d teams, dynamic %d\n", threads, kind & 0xFF, chunk,
           omp_get_max_teams(), omp_get_dynamic());
}

static void late_settings(void)
{
    setenv("OMP_NUM_THREADS", "1", 1);
    settings();
    printf("%s, %s\n", getenv("OMP_NUM_THREADS"), getenv("OMP_SCHEDULE") ? "changed" : "untouched");
}

static void child(void)
{
    constructs();
    fflush(stdout);
    // NOLINTNEXTLINE(cert-env33-c)
    printf("%d\n", system("env | grep -E '^(OMP_S|KMP_T|GLIBC_)'"));
}

int main(int argc, char **argv)
{
#define SCENARIO(name) {#name, name}
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {SCENARIO(constructs),     SCENARIO(defaults),
                     SCENARIO(newer_routines), SCENARIO(undeferred_copy),
                     SCENARIO(task_reduction), SCENARIO(hard_pause),
                     SCENARIO(deep_stack),     SCENARIO(binding),
                     SCENARIO(child),          SCENARIO(downwards),
                     SCENARIO(taskloops),      SCENARIO(placing),
                     SCENARIO(rounding),       SCENARIO(inherited_rounding),
                     SCENARIO(settings),       SCENARIO(late_settings),
                     SCENARIO(copyprivate),    SCENARIO(undeferred_dependent)};
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
    return 0;
}
