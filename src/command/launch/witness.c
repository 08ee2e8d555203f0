#include "command/launch/witness.h"

#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    // Schedulers go from process to process, and `timeout` signals the launcher before the group.
    PATIENCE_MS = 10,
};

// Not a fork, which `pkill ompscope` would hit. It ends with its input, so with the launcher.
struct witness witness_start(void)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return (struct witness){0};
    struct witness witness = {.input = ends[1]};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (posix_spawn(&witness.pid, "/bin/cat", &actions, NULL, (char *[]){"cat", NULL},
                    (char *[]){NULL}) != 0) {
        witness.pid = 0;
        close(ends[1]);
    }
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    return witness;
}

static uint64_t pending_signals(pid_t process)
{
    static const char label[] = "\nShdPnd:";
    g_autofree char *path = g_strdup_printf("/proc/%d/status", process), *status = NULL;
    const char *line =
        g_file_get_contents(path, &status, NULL, NULL) ? strstr(status, label) : NULL;
    return line ? g_ascii_strtoull(line + strlen(label), NULL, 16) : 0;
}

// The program has had the two as one, or has had both.
static void drop_repetition(int signal)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    sigtimedwait(&only, NULL, &(struct timespec){0});
}

// Only a new one is without pending signals.
static void relieve(struct witness *witness)
{
    struct witness next = witness_start();
    next.signals = witness->signals | pending_signals(witness->pid);
    witness_dismiss(witness);
    *witness = next;
}

bool witness_has_had(struct witness *witness, int signal)
{
    uint64_t bit = UINT64_C(1) << (signal - 1);
    for (int waited = 0; witness->pid && !(witness->signals & bit) && waited < PATIENCE_MS;
         waited++)
        if (pending_signals(witness->pid) & bit) {
            drop_repetition(signal);
            relieve(witness);
        } else {
            g_usleep(1000);
        }
    bool has_had = witness->signals & bit;
    witness->signals &= ~bit;
    return has_had;
}

void witness_forget(struct witness *witness)
{
    witness->signals = 0;
    if (pending_signals(witness->pid))
        relieve(witness);
}

void witness_dismiss(struct witness *witness)
{
    if (!witness->pid)
        return;
    close(witness->input);
    kill(witness->pid, SIGKILL); // it may be stopped
    waitpid(witness->pid, NULL, 0);
}
