// Lines that burn known CPU time, and a stress of what a signal could disturb.
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <dlfcn.h>
#include <omp.h>
#include <poll.h>
#include <pthread.h>
#include <stdexcept>
#include <string>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

static long cpu_ms(clockid_t clock = CLOCK_THREAD_CPUTIME_ID)
{
    timespec now{};
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// All on the line that uses it.
#define BURN_WHILE(condition)                                                                      \
    while (condition)                                                                              \
        for (volatile int i = 0; i < 200000; i = i + 1)
#define BURN(ms)                                                                                   \
    for (long until = cpu_ms() + (ms); until; until = 0)                                           \
    BURN_WHILE(cpu_ms() < until)

static inline __attribute__((always_inline)) void inlined()
{
    BURN(200); // @inlined
}

static void lines()
{
    std::atomic<int> finished{0};
#pragma omp parallel num_threads(2) // @region
    {
#pragma omp for schedule(static) nowait // @loop
        for (int part = 0; part < 2; part++) {
            inlined();
            finished++;
            BURN_WHILE(finished < 2);
        }
#pragma omp masked  // @masked
        BURN(200);  // @alone
#pragma omp barrier // @barrier
    }
    BURN(300); // @serial
    omp_control_tool(omp_control_tool_pause, 0, nullptr);
    BURN(100); // @paused
    omp_control_tool(omp_control_tool_start, 0, nullptr);
}

static void team_of_one()
{
    clockid_t worker{};
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        pthread_getcpuclockid(pthread_self(), &worker);
#pragma omp parallel num_threads(1) // @small_team
    {
#pragma omp barrier
        BURN(200); // @in_small_team
        for (long until = cpu_ms(worker) + 200; cpu_ms(worker) < until;)
            usleep(1000);
    }
}

static void crash()
{
    omp_get_max_threads();
    BURN(200); // @before_crash
    abort();
}

static int disturb(int poller)
{
    const timespec moment{0, 1000};
    epoll_event event{};
    sigset_t none;
    sigemptyset(&none);
    for (size_t size = 1; size < 300000; size *= 2) {
        void *volatile memory = malloc(size);
        free(memory);
    }
    if (void *library = dlopen("libz.so.1", RTLD_NOW))
        dlclose(library);
    try {
        throw std::runtime_error("thrown");
    } catch (const std::runtime_error &) {
        errno = EDOM;
    }
    for (volatile int i = 0; i < 10000; i = i + 1)
        ;
    int failures = *(volatile int *)&errno != EDOM;
    failures += nanosleep(&moment, nullptr) != 0;
    failures += ppoll(nullptr, 0, &moment, &none) != 0;
    failures += epoll_pwait2(poller, &event, 1, &moment, nullptr) != 0 && errno != ENOSYS;
    return failures + (sigtimedwait(&none, nullptr, &moment) < 0 && errno != EAGAIN);
}

static void stress()
{
    int failures = 0, poller = epoll_create1(0), status = -1;
#pragma omp parallel num_threads(2) reduction(+ : failures)
    for (long until = cpu_ms() + 700; cpu_ms() < until;) {
#pragma omp task shared(failures) if (0)
        failures += disturb(poller);
    }
    if (fork() == 0) {
        BURN(20);
        execlp("true", "true", nullptr);
    }
    wait(&status);
    printf("failures %d\n", failures + status);
}

int main(int argc, char **argv)
{
    const std::string name = argv[argc - 1];
    if (name == "lines")
        lines();
    else if (name == "team_of_one")
        team_of_one();
    else if (name == "crash")
        crash();
    else
        stress();
}
