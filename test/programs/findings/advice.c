// Programs for which the usual advice would be wrong.
#include <string.h>
#include <unistd.h>

static void indivisible(void)
{
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < 5; i++)
        usleep(300000);
}

static void uneven_sections(void)
{
#pragma omp parallel sections num_threads(2)
    {
#pragma omp section
        usleep(300000);
#pragma omp section
        usleep(1000);
    }
}

static void one_section(void)
{
#pragma omp parallel sections num_threads(2)
    {
#pragma omp section
        usleep(300000);
    }
}

static void ordered(void)
{
#pragma omp parallel for ordered num_threads(4)
    for (int i = 0; i < 16; i++) {
        usleep(30000);
#pragma omp ordered
        getpid();
    }
}

static void skips_ordered(void)
{
#pragma omp parallel for ordered schedule(static, 1) num_threads(2)
    for (int i = 0; i < 8; i++)
        if (i % 2 == 0) {
            usleep(30000);
#pragma omp ordered
            getpid();
        }
}

static void doacross(void)
{
#pragma omp parallel for ordered(1) schedule(static, 1) num_threads(4)
    for (int i = 0; i < 8; i++) {
#pragma omp ordered depend(sink : i - 1)
        usleep(30000);
#pragma omp ordered depend(source)
    }
}

static void taskloop(void)
{
#pragma omp parallel num_threads(4)
#pragma omp single
#pragma omp taskloop num_tasks(4)
    // NOLINTNEXTLINE(clang-diagnostic-sign-*,clang-diagnostic-shorten-*): clang's own counter
    for (int i = 0; i < 16; i++)
        usleep((unsigned)i * 8000);
}

static void loop_and_task(void)
{
#pragma omp parallel for num_threads(1)
    for (int i = 0; i < 8; i++)
        usleep(80000);
#pragma omp task
    usleep(1000);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"indivisible", indivisible},     {"uneven_sections", uneven_sections},
                 {"one_section", one_section},     {"ordered", ordered},
                 {"doacross", doacross},           {"taskloop", taskloop},
                 {"loop_and_task", loop_and_task}, {"skips_ordered", skips_ordered}};
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
}
