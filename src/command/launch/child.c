#include "command/launch/child.h"

#include "command/launch/witness.h"
#include "record/launcher.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_SIGNAL_BASE = 128,
};

static sigset_t signals_to_pass_on(void)
{
    // Job control reaches the whole process group, and must stop the launcher as well.
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGTSTP);
    sigdelset(&signals, SIGTTIN);
    sigdelset(&signals, SIGTTOU);
    sigdelset(&signals, SIGCONT);
    return signals;
}

// Not posix_spawn, which can't tie the program's life to the launcher's. Returns 0 with errno.
static pid_t start(char **arguments, const sigset_t *mask, const struct sigaction *on_child)
{
    int failure[2], error = 0;
    pid_t child = pipe2(failure, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        return 0;
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigaction(SIGCHLD, on_child, NULL);
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvp(arguments[0], arguments);
        error = errno;
        _exit(write(failure[1], &error, sizeof error) < 0);
    }
    close(failure[1]);
    bool has_failed = read(failure[0], &error, sizeof error) > 0;
    close(failure[0]);
    errno = error;
    return has_failed ? 0 : child;
}

struct child_end child_run(char **arguments)
{
    sigset_t signals = signals_to_pass_on(), before;
    struct sigaction on_child;
    sigprocmask(SIG_BLOCK, &signals, &before);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);
    struct child_end end = {.pid = start(arguments, &before, &on_child)};
    if (!end.pid) {
        end.status = W_EXITCODE(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, 0);
        print_error("cannot run '%s': %s", arguments[0], strerror(errno));
        return end;
    }
    struct witness witness = witness_start();
    while (waitpid(end.pid, &end.status, WNOHANG) == 0) {
        siginfo_t sent;
        int signal = sigtimedwait(&signals, &sent, &(struct timespec){.tv_sec = 1});
        if (signal < 0)
            witness_forget(&witness);
        if (signal <= 0 || signal == SIGCHLD)
            continue;
        // What the terminal sends needs no witness, should there be none.
        bool is_from_terminal = sent.si_code == SI_KERNEL && signal != SIGHUP && signal != SIGALRM;
        bool has_had_it = (witness_has_had(&witness, signal) || is_from_terminal) &&
                          getpgid(end.pid) == getpgrp();
        if (!has_had_it && sent.si_pid != end.pid)
            kill(end.pid, signal);
    }
    witness_dismiss(&witness);
    return end;
}

int child_imitate(const struct child_end *end)
{
    if (!WIFSIGNALED(end->status))
        return WEXITSTATUS(end->status);
    int fatal = WTERMSIG(end->status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, fatal);
    prctl(PR_SET_DUMPABLE, 0); // the program's core dump is the one that matters
    signal(fatal, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(fatal);
    return EXIT_SIGNAL_BASE + fatal;
}
