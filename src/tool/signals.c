#include "tool/signals.h"

#include "support/imports.h"
#include "tool/ending.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum {
    UNTIL_PARKED_MS = 500,
};

static const int fatal[] = {SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,  SIGTRAP, SIGSYS,
                            SIGABRT, SIGTERM, SIGINT,  SIGQUIT, SIGHUP,  SIGPIPE,
                            SIGXCPU, SIGXFSZ, SIGALRM, SIGUSR1, SIGUSR2};

static const struct sigaction default_action = {.sa_handler = SIG_DFL};

static bool is_watched[NSIG];
static struct sigaction programs[NSIG]; // as they were when OpenMP started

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
    // A library that was loaded later has seen this handler, and may pass the signal on to it. It
    // would have found none, so the decision stays with it. Only a crash is fatal all the same: a
    // fault that nobody deals with comes back for ever.
    if (action_for(signal).sa_handler != on_fatal_signal && !is_fault(signal) && signal != SIGABRT)
        return;
    ending_report(ENDING_SIGNAL, signal);
    sigaction(signal, &default_action, NULL);
    raise(signal); // arrives when this returns, so a core dump shows the program's own frame
}

static void replace_default(int signal)
{
    struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK};
    sigfillset(&action.sa_mask);
    if (is_watched[signal] && action_for(signal).sa_handler == SIG_DFL)
        sigaction(signal, &action, NULL);
}

static void around_programs_handler(int signal, siginfo_t *info, void *context)
{
    // Such a library may have put this handler back with signal(), and then `info` is nothing.
    bool has_info = action_for(signal).sa_flags & SA_SIGINFO;
    if (programs[signal].sa_flags & SA_SIGINFO)
        programs[signal].sa_sigaction(signal, info, context);
    else
        programs[signal].sa_handler(signal);
    // abort() raises it again, whatever the handler did.
    if (signal == SIGABRT && has_info && info && info->si_code == SI_TKILL &&
        info->si_pid == getpid())
        ending_report(ENDING_SIGNAL, signal);
    else
        replace_default(signal);
}

void signals_watch(void)
{
    for (const int *signal = fatal; signal < fatal + sizeof fatal / sizeof *fatal; signal++) {
        struct sigaction action = programs[*signal] = action_for(*signal);
        is_watched[*signal] = true;
        replace_default(*signal);
        if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) {
            action.sa_sigaction = around_programs_handler;
            action.sa_flags |= SA_SIGINFO;
            sigaction(*signal, &action, NULL);
        }
    }
}

// What the program would have found without the tool.
static struct sigaction unmasked(int signal, struct sigaction found)
{
    return found.sa_handler == on_fatal_signal             ? default_action
           : found.sa_sigaction == around_programs_handler ? programs[signal]
                                                           : found;
}

static int programs_sigaction(int signal, const struct sigaction *action, struct sigaction *old)
{
    if (sigaction(signal, action, old) != 0)
        return -1;
    if (old)
        *old = unmasked(signal, *old);
    if (action)
        replace_default(signal);
    return 0;
}

static sighandler_t after_setting(int signal, sighandler_t old)
{
    if (old == SIG_ERR)
        return old;
    old = unmasked(signal, (struct sigaction){.sa_handler = old}).sa_handler;
    replace_default(signal);
    return old;
}

static sighandler_t programs_signal(int number, sighandler_t handler)
{
    return after_setting(number, signal(number, handler));
}

// What signal() is in strict ISO C.
static sighandler_t programs_sysv_signal(int number, sighandler_t handler)
{
    return after_setting(number, __sysv_signal(number, handler));
}

// The default action is over before kill() returns. A handler on another thread would not be.
static int programs_kill(pid_t process, int signal)
{
    bool hits_self = !process || process == getpid() || process == -getpgrp();
    if (!hits_self || signal <= 0 || signal >= NSIG || !is_watched[signal] ||
        action_for(signal).sa_handler != on_fatal_signal)
        return kill(process, signal);
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    // It may be blocked on every thread, and end nothing. Then there is nothing to wait for.
    bool is_blocked = sigismember(&blocked, signal);
    if (is_blocked)
        sigaction(signal, &default_action, NULL);
    int result = kill(process, signal), error = errno;
    if (!is_blocked)
        poll(NULL, 0, UNTIL_PARKED_MS);
    replace_default(signal);
    errno = error;
    return result;
}

static int programs_killpg(pid_t group, int signal)
{
    return group < 0 ? killpg(group, signal) : programs_kill(-group, signal);
}

void signals_hide(void)
{
    const struct redirection calls[] = {
        {"sigaction", CODE(sigaction), CODE(programs_sigaction)},
        {"signal", CODE(signal), CODE(programs_signal)},
        {"__sysv_signal", CODE(__sysv_signal), CODE(programs_sysv_signal)},
        {"kill", CODE(kill), CODE(programs_kill)},
        {"killpg", CODE(killpg), CODE(programs_killpg)},
        {0},
    };
    imports_redirect(calls, ALL_OTHER_OBJECTS, fatal);
}
