// Uses in which libomp differs from libgomp, and that a binary's symbols don't reveal.
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static volatile int zero, ten = 10;

#ifdef THREADPRIVATE
int own;
#pragma omp threadprivate(own)
#endif

static void nest_lock(void)
{
    omp_nest_lock_t lock;
    int depths[4];
    omp_init_nest_lock(&lock);
    omp_set_nest_lock(&lock);
    depths[0] = omp_test_nest_lock(&lock);
    omp_unset_nest_lock(&lock);
#pragma omp task if (0) shared(lock, depths)
    depths[1] = omp_test_nest_lock(&lock);
#pragma omp parallel num_threads(1)
    depths[2] = omp_test_nest_lock(&lock);
    omp_unset_nest_lock(&lock);
#pragma omp task if (0) shared(lock, depths)
    {
        depths[3] = omp_test_nest_lock(&lock);
        omp_unset_nest_lock(&lock);
        zero = 0; // no tail call
    }
    printf("%d %d %d %d\n", depths[0], depths[1], depths[2], depths[3]);
}

// Never ends on libgomp.
static void nest_lock_of_parent(void)
{
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
    omp_set_nest_lock(&lock);
#pragma omp task if (0) shared(lock)
    {
        omp_set_nest_lock(&lock);
        omp_unset_nest_lock(&lock);
    }
    omp_unset_nest_lock(&lock);
}

static void pauses(void)
{
    int inside = 0;
#pragma omp parallel
#pragma omp masked
    inside = omp_pause_resource_all(omp_pause_soft);
    int first = omp_pause_resource_all(omp_pause_soft);
    int second = omp_pause_resource(omp_pause_hard, omp_get_initial_device());
    printf("%d %d %d %d\n", first, second, inside, omp_pause_resource(omp_pause_soft, 7));
}

static void predefined_allocators(void)
{
    int given = 0;
#pragma omp parallel for reduction(+ : given)
    for (int allocator = omp_default_mem_alloc; allocator <= omp_thread_mem_alloc; allocator++) {
        void *block = omp_alloc(64, (omp_allocator_handle_t)allocator);
        given += block != NULL;
        omp_free(block, (omp_allocator_handle_t)allocator);
    }
    printf("%d\n", given);
}

static void pool(void)
{
    omp_alloctrait_t size = {omp_atk_pool_size, 4096};
    for (int i = 0; i < 2; i++)
        omp_destroy_allocator(omp_init_allocator(omp_default_mem_space, 1, &size));
}

static void memory_space(void)
{
    omp_destroy_allocator(omp_init_allocator(omp_large_cap_mem_space, 0, NULL));
}

static void huge_step(void)
{
    size_t step = SIZE_MAX / 2 + (size_t)ten;
#pragma omp parallel for schedule(dynamic)
    for (size_t i = 0; i < (size_t)ten; i += step)
        zero = 0;
}

static void wide_teams(void)
{
#pragma omp teams num_teams(1) thread_limit(16)
#pragma omp parallel
    zero = 0;
}

static void scan(void)
{
    int sum = 0, sums[10];
#pragma omp parallel
    {
#pragma omp for reduction(task, + : sum)
        for (int i = 0; i < 10; i++)
            sum += i;
#pragma omp for reduction(inscan, + : sum)
        for (int i = 0; i < 10; i++) {
            sum += i;
#pragma omp scan inclusive(sum)
            sums[i] = sum;
        }
    }
    printf("%d\n", sums[9]);
}

static void empty_doacross(void)
{
    int count = zero;
#pragma omp parallel for ordered(1)
    for (int i = 0; i < count; i++) {
#pragma omp ordered depend(sink : i - 1)
#pragma omp ordered depend(source)
    }
}

static void one_doacross(void)
{
    size_t count = (size_t)ten, values[10] = {0};
#pragma omp parallel for ordered(1)
    for (size_t i = 1; i < count; i++) {
#pragma omp ordered depend(sink : i - 1)
        values[i] = values[i - 1] + 1;
#pragma omp ordered depend(source)
    }
    printf("%zu\n", values[9]);
}

static void two_doacross(void)
{
    one_doacross();
    one_doacross();
}

int main(int argc, char **argv)
{
#define SCENARIO(name) {#name, name}
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {SCENARIO(nest_lock),    SCENARIO(nest_lock_of_parent),
                     SCENARIO(pauses),       SCENARIO(predefined_allocators),
                     SCENARIO(pool),         SCENARIO(memory_space),
                     SCENARIO(huge_step),    SCENARIO(wide_teams),
                     SCENARIO(scan),         SCENARIO(empty_doacross),
                     SCENARIO(one_doacross), SCENARIO(two_doacross)};
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
    return 0;
}
