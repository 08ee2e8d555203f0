#include "tool/reporter.h"

#include "capture/membership.h"
#include "capture/say.h"
#include "capture/session.h"
#include "record/cpu_quota.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// Nothing that could load a tool or an allocator into the command.
static const char *const inherited[] = {"PATH",   "LD_LIBRARY_PATH", "TERM",   "NO_COLOR", "LANG",
                                        "LC_ALL", "LC_CTYPE",        "TMPDIR", "COLUMNS"};
enum {
    INHERITED = sizeof inherited / sizeof *inherited,
    STACK_BYTES = 128 * 1024,
};

static char command[PATH_MAX];
static char *environment[INHERITED + 1];
static cpu_set_t cpus[MOST_CPUS / CPU_SETSIZE];

// Beside the library in a build folder; otherwise wherever the prefix has been moved.
static void find_command(void)
{
    Dl_info library;
    char folder[PATH_MAX];
    if (!dladdr(command, &library) || !realpath(library.dli_fname, folder))
        return;
    *strrchr(folder, '/') = '\0';
    snprintf(command, sizeof command, "%.*s/ompscope", FOLDER_MAX, folder);
    struct stat beside;
    if (stat(command, &beside) != 0 || !S_ISREG(beside.st_mode))
        snprintf(command, sizeof command, "%.*s/" BINDIR_FROM_LIBDIR "/ompscope", RESULTS_MAX,
                 folder);
}

void reporter_prepare(void)
{
    find_command();
    char **next = environment;
    for (size_t i = 0; i < INHERITED; i++) {
        const char *value = getenv(inherited[i]);
        next += value && asprintf(next, "%s=%s", inherited[i], value) > 0;
    }
    *next = NULL;
    // Once the runtime has bound this thread, a child would inherit its one CPU.
    sched_getaffinity(0, sizeof cpus, cpus);
    session.info.usable_cpus = cpu_quota_limit((unsigned)CPU_COUNT_S(sizeof cpus, cpus));
}

static void say_how_to_report(const char *what, int error)
{
    static char text[2 * PATH_MAX + 256];
    char *at = stpcpy(stpcpy(text, what), command);
    if (error)
        at = stpcpy(stpcpy(at, ": "), strerrordesc_np(error));
    stpcpy(stpcpy(at, ". The recording is safe; run `ompscope report` on "),
           membership_job() ? membership_job() : session.results);
    say_text(text);
}

// The summary goes to stderr, or nowhere if the program has put a file of its own there.
static void arrange_descriptors(void)
{
    closefrom(STDERR_FILENO + 1);
    close(STDIN_FILENO);
    int null = open("/dev/null", O_RDWR);
    if (!say_stderr_is_unchanged() && (null < 0 || dup2(null, STDERR_FILENO) < 0))
        close(STDERR_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

// Shares the program's memory, but has its own descriptors, signal actions and children.
static int supervise(void *unused)
{
    (void)unused;
    arrange_descriptors();
    session_store_info();
    if (membership_leaves_report())
        return 0;
    sched_setaffinity(0, sizeof cpus, cpus);
    signal(SIGCHLD, SIG_DFL);

    // Schedulers signal a whole process group, often twice. The keyboard can still interrupt.
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGQUIT);
    if (session.info.ending != ENDING_SIGNAL)
        sigdelset(&blocked, SIGINT);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    pid_t child;
    int status = 0;
    char *alone[] = {command, "report", session.results, NULL};
    char *in_job[] = {command, "finish", (char *)membership_job(), session.results, NULL};
    char **arguments = membership_job() ? in_job : alone;
    int error = posix_spawn(&child, command, NULL, &attributes, arguments, environment);
    if (error)
        say_how_to_report("cannot start ", error);
    else if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && WIFSIGNALED(status))
        say_how_to_report("a signal ended ", 0);
    return 0;
}

void reporter_run(void)
{
    static _Alignas(64) char stack[STACK_BYTES];
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    // With no exit signal, neither a SIGCHLD handler nor wait() learns of it.
    pid_t supervisor = clone(supervise, stack + sizeof stack, CLONE_VM | CLONE_VFORK, NULL);
    if (supervisor > 0) {
        waitpid(supervisor, NULL, __WALL);
    } else {
        say_how_to_report("cannot start ", errno);
        session_store_info();
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
