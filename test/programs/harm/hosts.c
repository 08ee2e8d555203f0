// hosts HABIT: works, and does something that a tool inside the process might not expect.
#include "work.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char **arguments;

static void plain(void)
{
    work(ROUNDS);
}

static void brief(void)
{
    work(1);
}

static void scaled(void)
{
    work((int)strtol(arguments[0], NULL, 10));
}

static void forks(void)
{
    work(ROUNDS);
    pid_t child = fork();
    if (child == 0) {
        if (strcmp(arguments[0], "exec") == 0)
            execl("/proc/self/exe", "hosts", "brief", NULL);
        if (strcmp(arguments[0], "idle") != 0)
            work(1);
        if (strcmp(arguments[0], "_exit") == 0)
            _exit(5);
        if (strcmp(arguments[0], "abort") == 0)
            abort();
        exit(5);
    }
    work(ROUNDS);
    int status;
    waitpid(child, &status, 0);
    printf("child: %d\n", status);
}

static void changes_folder(void)
{
    work(ROUNDS);
    printf("chdir: %d\n", chdir("/"));
    work(ROUNDS);
}

static void closes_descriptors(void)
{
    work(ROUNDS);
    closefrom(STDERR_FILENO);
    for (int i = 0; i < 16; i++) {
        char name[32];
        snprintf(name, sizeof name, "own-%d", i);
        dprintf(open(name, O_WRONLY | O_CREAT | O_TRUNC, 0600), "mine");
    }
    work(ROUNDS);
}

static void replaces_library(void)
{
    omp_get_max_threads();
    void *first = NULL;
    for (char **path = arguments; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        void (*entry)(void);
        *(void **)&entry = dlsym(library, "entry");
        entry();
        Dl_info place;
        dladdr(*(void **)&entry, &place);
        first = first ? first : place.dli_fbase;
        printf("same address: %d\n", place.dli_fbase == first);
        dlclose(library);
    }
}

static void *short_life(void *unused)
{
#pragma omp parallel num_threads(1) // @native
    sink = 1;
    return unused;
}

static void native_threads(void)
{
    omp_get_max_threads();
    for (int i = 0; i < 2000; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, short_life, NULL);
        pthread_join(thread, NULL);
    }
}

static void huge_team(void)
{
    int members = 0;
#pragma omp parallel num_threads(1000)
#pragma omp critical // @member
    members++;
    printf("members: %d\n", members);
}

static void descend(int depth)
{
    if (depth == 0)
        return;
#pragma omp task // @deep
    descend(depth - 1);
#pragma omp taskwait
    sink = depth;
}

static void deep_tasks(void)
{
#pragma omp parallel num_threads(1)
    descend(100000);
}

static void keeps_errno(void)
{
    int changes = 0;
#pragma omp parallel num_threads(1)
    for (int round = 0; round < 100000; round++) {
        *(volatile int *)&errno = EDOM;
#pragma omp masked // @errno
        changes += *(volatile int *)&errno != EDOM;
        changes += *(volatile int *)&errno != EDOM;
    }
    printf("errno changed %d times\n", changes);
}

static void waits_for_input(void)
{
    work(ROUNDS);
    puts("waiting");
    fflush(stdout);
    printf("read %d\n", getchar());
    work(ROUNDS);
}

static void idles_first(void)
{
    omp_get_max_threads();
    puts("waiting");
    fflush(stdout);
    getchar();
    work(ROUNDS);
}

// Too slowly to fill a ring within the minute that it lasts.
static void trickles(void)
{
    for (int i = 0; i < 60; i++) {
        work(1);
        sleep(1);
    }
}

static void works_until_input(void)
{
    work(1);
    puts("working");
    fflush(stdout);
    fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
    int times = 1;
    for (char byte; read(STDIN_FILENO, &byte, 1) < 0; times++) {
        work(1);
        usleep(100);
    }
    printf("%d\n", times);
}

static void fills_disk(void)
{
    static char zeros[1 << 16];
    work(ROUNDS);
    int fd = open(arguments[0], O_WRONLY | O_CREAT, 0600);
    for (int i = 0; i < 1024 && write(fd, zeros, sizeof zeros) > 0; i++)
        ;
    work(ROUNDS);
}

static void aborts_early(void)
{
    work(1);
    abort();
}

#define HABIT(function) {#function, function}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } habits[] = {
        HABIT(plain),          HABIT(brief),          HABIT(scaled),
        HABIT(forks),          HABIT(changes_folder), HABIT(closes_descriptors),
        HABIT(native_threads), HABIT(huge_team),      HABIT(replaces_library),
        HABIT(deep_tasks),     HABIT(keeps_errno),    HABIT(waits_for_input),
        HABIT(fills_disk),     HABIT(aborts_early),   HABIT(works_until_input),
        HABIT(idles_first),    HABIT(trickles),
    };
    arguments = argv + 2;
    for (size_t i = 0; argc > 1 && i < sizeof habits / sizeof *habits; i++)
        if (strcmp(argv[1], habits[i].name) == 0) {
            habits[i].run();
            puts("done");
            return 0;
        }
    return 1;
}
