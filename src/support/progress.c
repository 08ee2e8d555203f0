#include "support/progress.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

enum {
    PATIENCE_US = 500000,
    INTERVAL_US = 100000,
};

static struct {
    GMutex lock;
    const char *what; // NULL while there is nothing to show
    uint64_t done, total;
    gint64 due;
    bool is_shown;
} progress;

void progress_begin(const char *what, uint64_t total)
{
    if (tcgetpgrp(STDERR_FILENO) != getpgrp() || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return;
    if (!progress.what)
        progress.due = g_get_monotonic_time() + PATIENCE_US;
    progress.what = what;
    progress.done = 0;
    progress.total = MAX(1, total);
}

void progress_advance(uint64_t amount)
{
    if (!progress.what)
        return;
    g_mutex_lock(&progress.lock);
    progress.done += amount;
    gint64 now = g_get_monotonic_time();
    if (now >= progress.due) {
        fprintf(stderr, CLEAR_LINE "ompscope: %s, %.0f %%", progress.what,
                MIN(99, 100 * (double)progress.done / (double)progress.total));
        progress.due = now + INTERVAL_US;
        progress.is_shown = true;
    }
    g_mutex_unlock(&progress.lock);
}

void progress_end(void)
{
    if (progress.is_shown)
        fputs(CLEAR_LINE, stderr);
    progress.is_shown = false;
    progress.what = NULL;
}
