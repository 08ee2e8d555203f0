#include "tool/signals.h"

#include "tool/ending.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

static const int watched[] = {SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,  SIGTRAP, SIGSYS,
                              SIGABRT, SIGTERM, SIGINT,  SIGQUIT, SIGHUP,  SIGPIPE,
                              SIGXCPU, SIGXFSZ, SIGALRM, SIGUSR1, SIGUSR2};

static struct sigaction programs[NSIG];

static struct sigaction action_for(int signal)
{
    struct sigaction action;
    sigaction(signal, NULL, &action);
    return action;
}

static bool is_fault(int signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL;
}

// Stands in for the default action.
static void on_fatal_signal(int signal)
{
    // A handler that came later may pass the signal on to whichever it found. It would have found
    // none, so the decision stays with it. Only a crash is fatal all the same: a fault that nobody
    // deals with comes back for ever.
    if (action_for(signal).sa_handler != on_fatal_signal && !is_fault(signal) && signal != SIGABRT)
        return;
    ending_report(ENDING_SIGNAL, signal);
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    raise(signal); // arrives when this returns, so a core dump shows the program's own frame
}

// Whether the process dies as soon as the program's handler has returned.
static bool is_doomed(int signal, const siginfo_t *info)
{
    sigset_t pending;
    sigpending(&pending);
    if (action_for(signal).sa_handler == SIG_DFL &&
        (sigismember(&pending, signal) || (is_fault(signal) && info && info->si_code > 0)))
        return true;
    // abort() raises it again, whatever the handler did.
    return signal == SIGABRT && info && info->si_code == SI_TKILL && info->si_pid == getpid();
}

static void around_programs_handler(int signal, siginfo_t *info, void *context)
{
    // The program may have put this handler back with signal(), and then `info` is nothing.
    struct sigaction installed = action_for(signal);
    bool has_info = installed.sa_flags & SA_SIGINFO;
    if (programs[signal].sa_flags & SA_SIGINFO)
        programs[signal].sa_sigaction(signal, info, context);
    else
        programs[signal].sa_handler(signal);
    int error = errno;
    if (is_doomed(signal, has_info ? info : NULL))
        ending_report(ENDING_SIGNAL, signal);
    errno = error;
}

void signals_watch(void)
{
    for (size_t i = 0; i < sizeof watched / sizeof *watched; i++) {
        struct sigaction action = programs[watched[i]] = action_for(watched[i]);
        if (action.sa_handler == SIG_IGN)
            continue;
        if (action.sa_handler == SIG_DFL) {
            action = (struct sigaction){.sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK};
            sigfillset(&action.sa_mask);
        } else {
            action.sa_sigaction = around_programs_handler;
            action.sa_flags |= SA_SIGINFO;
        }
        sigaction(watched[i], &action, NULL);
    }
}
