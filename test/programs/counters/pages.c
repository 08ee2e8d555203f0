// Constructs that touch known numbers of fresh pages, or spend known CPU time.
#include "../numbers/stopwatch.h"

#include <ompscope.h>
#include <papi.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void touch(size_t pages)
{
    size_t page = (size_t)getpagesize();
    volatile char *memory =
        mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, pages * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        memory[i * page] = 1;
    munmap((void *)memory, pages * page);
}

static long long cpu_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void constructs(void)
{
    omp_get_max_threads();
    touch(7000);
#pragma omp parallel num_threads(2) // @region
    {
#pragma omp for schedule(static) // @loop
        for (int i = 0; i < 2; i++)
            touch(1000 + 1000 * (size_t)i);
#pragma omp critical // @critical
        touch(500);
        ompscope_begin("named"); // @user
        touch(300);
        ompscope_end();
    }
}

static void team_of_one(void)
{
#pragma omp parallel num_threads(1) // @small_team
    {
#pragma omp barrier
        touch(1000);
    }
}

static void tasks(void)
{
    // A thread's first task makes the runtime touch a megabyte of its own.
#pragma omp parallel num_threads(2)
#pragma omp task
    touch(1);
#pragma omp parallel num_threads(2) // @task_region
#pragma omp single
#pragma omp task untied // @parent
    {
        touch(1000);
#pragma omp task if (0) // @undeferred
        touch(2000);
        for (int i = 0; i < 4; i++) {
#pragma omp task // @child
            touch(1500);
        }
#pragma omp taskwait
        touch(500);
#pragma omp taskyield // libomp does not always report the end of an untied task's last part
    }
}

// Thread 0 goes on until thread 1 has spun for 100 ms.
static void spinning(void)
{
    static clockid_t spinner;
    static atomic_int has_clock;
#pragma omp parallel num_threads(2) // @spin_region
    {
        if (omp_get_thread_num() == 1) {
            pthread_getcpuclockid(pthread_self(), &spinner);
            has_clock = 1;
        } else {
            await(&has_clock, 1);
            for (long long since = cpu_ns(spinner); cpu_ns(spinner) - since < 100000000;)
                doze(5);
        }
#pragma omp barrier // @spin_barrier
    }
}

static void many(void)
{
#pragma omp parallel num_threads(2)
    for (int round = 0; round < 20000; round++) {
#pragma omp for nowait // @many
        for (int i = 0; i < 2; i++)
            if (round % 20 == 0)
                touch(1);
    }
}

static void paused(void)
{
    omp_get_max_threads();
    ompscope_begin("around"); // @around
    touch(1000);
    omp_control_tool(omp_control_tool_pause, 0, NULL);
    constructs();
    omp_control_tool(omp_control_tool_start, 0, NULL);
    touch(2000);
    ompscope_end();
}

// Thread 2 has been idle since the first region.
static void end_in_region(void (*end)(void))
{
    static atomic_int done;
#pragma omp parallel num_threads(3) // @finished
    touch(100);
#pragma omp parallel num_threads(2) // @unfinished
    {
        touch(3000);
        done++;
        await(&done, 2 + omp_get_thread_num());
        end();
    }
}

static void exit_well(void)
{
    exit(0);
}

static void crashes(void)
{
    end_in_region(abort);
}

static void exits(void)
{
    end_in_region(exit_well);
}

static void forks(void)
{
    constructs();
    if (fork() == 0) {
        constructs();
        exit(0);
    }
    wait(NULL);
    constructs();
}

#ifdef OWN_PAPI
static void own_papi(void)
{
    int event_set = PAPI_NULL;
    long long faults = 0;
    constructs();
    // The version is the library's, which need not be the header's.
    if (PAPI_library_init(PAPI_VERSION_NUMBER(OWN_PAPI / 10, OWN_PAPI % 10, 0, 0)) < 0 ||
        PAPI_create_eventset(&event_set) || PAPI_add_named_event(event_set, "perf::PAGE-FAULTS") ||
        PAPI_start(event_set))
        exit(1);
    touch(4000);
    PAPI_stop(event_set, &faults);
    PAPI_shutdown();
    report("faults", faults);
    constructs();
#pragma omp parallel num_threads(3) // @later
    touch(1000);
}
#endif

static void descriptors(void)
{
#pragma omp parallel num_threads(40)
    touch(1);
    report("opened", fopen("/dev/null", "r") != NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"constructs", constructs},
        {"team_of_one", team_of_one},
        {"tasks", tasks},
        {"spinning", spinning},
        {"many", many},
        {"paused", paused},
        {"crashes", crashes},
        {"exits", exits},
        {"forks", forks},
        {"descriptors", descriptors},
#ifdef OWN_PAPI
        {"own_papi", own_papi},
#endif
        {NULL, NULL},
    };
    return run_scenario(scenarios, argc, argv);
}
