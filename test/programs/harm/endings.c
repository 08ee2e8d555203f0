// endings HOW [THREAD [HANDLER [WHEN]]]: works, then ends inside a region, on the given thread.
#include "work.h"

#include <omp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *how, *handler = "";
static struct sigaction found[NSIG];
static int *volatile nowhere;

static int is(const char *one, const char *other)
{
    return strcmp(one, other) == 0;
}

// NOLINTBEGIN(bugprone-signal-handler,cert-msc54-cpp,cert-sig30-c): as real programs do
static void handle(int number)
{
    if (write(STDOUT_FILENO, "handled\n", 8) < 0 || is(handler, "exits"))
        exit(9);
    if (is(handler, "chains") && found[number].sa_handler != SIG_DFL) {
        found[number].sa_handler(number);
    } else if (is(handler, "raises") || is(handler, "chains")) {
        signal(number, SIG_DFL);
        raise(number);
    } else if (is(handler, "kill") || is(handler, "killpg")) {
        setpgid(0, 0);
        signal(number, SIG_DFL);
        if (is(handler, "kill"))
            kill(getpid(), number);
        else
            killpg(0, number);
        _exit(1);
    }
}
// NOLINTEND(bugprone-signal-handler,cert-msc54-cpp,cert-sig30-c)

static void install_handlers(void)
{
    const int numbers[] = {SIGTERM, SIGSEGV, SIGABRT, SIGCHLD};
    struct sigaction action = {.sa_handler = is(handler, "ignores") ? SIG_IGN : handle,
                               .sa_flags = is(handler, "once") ? (int)SA_RESETHAND : 0};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        if (is(handler, "fills in") && signal(numbers[i], SIG_IGN) != SIG_DFL)
            abort();
        sigaction(numbers[i], &action, &found[numbers[i]]);
    }
}

static int overflow(const volatile char *above)
{
    volatile char frame[512] = {1};
    return *above ? overflow(frame) + frame[1] : 0;
}

static void end(void)
{
    if (is(how, "exit"))
        exit(7);
    if (is(how, "_exit"))
        _exit(7);
    if (is(how, "abort"))
        abort();
    if (is(how, "fault"))
        *nowhere = 1;
    if (is(how, "overflow"))
        sink = overflow("x");
    if (is(how, "kill") && kill(getpid(), SIGTERM) == 0)
        _exit(1);
    raise((int)strtol(how, NULL, 10));
}

static void end_in_region(int thread)
{
    static atomic_int arrived, survived;
#pragma omp parallel num_threads(2) // @last
    {
        arrived++;
        while (arrived < 2)
            usleep(100);
        if (omp_get_thread_num() == thread) {
#pragma omp critical // @fatal
            end();
            survived = 1;
        }
        while (!survived)
            usleep(100);
    }
}

// A thread that runs on during the report would see the command, and turn the crash into success.
static void abort_while_watched(void)
{
    static atomic_int is_watching;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        while (!is_watching)
            usleep(100);
        abort();
    } else {
        is_watching = 1;
        while (waitpid(-1, NULL, WNOHANG | __WALL) < 0)
            usleep(100);
        _exit(0);
    }
}

static void exit_together(int threads)
{
#pragma omp parallel num_threads(threads)
    {
#pragma omp barrier
        exit(7);
    }
}

static void deadlock(void)
{
    omp_lock_t locks[2];
    omp_init_lock(&locks[0]);
    omp_init_lock(&locks[1]);
#pragma omp parallel num_threads(2)
    {
        omp_set_lock(&locks[omp_get_thread_num()]); // @held
#pragma omp barrier
        omp_set_lock(&locks[1 - omp_get_thread_num()]); // @wanted
    }
}

int main(int argc, char **argv)
{
    how = argv[1];
    handler = argc > 3 ? argv[3] : "";
    int is_late = argc > 4 && is(argv[4], "late");
    if (*handler && !is_late)
        install_handlers();
    work(ROUNDS);
    if (is_late)
        install_handlers();
    puts("worked");
    fflush(stdout);
    puts("buffered");

    if (is(how, "pause"))
        printf("paused: %d\n", omp_pause_resource_all(omp_pause_hard));
    else if (is(how, "watched"))
        abort_while_watched();
    else if (is(how, "together"))
        exit_together((int)strtol(argv[2], NULL, 10));
    else if (is(how, "deadlock"))
        deadlock();
    else if (!is(how, "return"))
        end_in_region(argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0);
    return 3;
}
