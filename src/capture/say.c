#include "capture/say.h"

#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LINE_SIZE = PATH_MAX + 512,
};

static struct stat first_stderr;

void say_remember_stderr(void)
{
    fstat(STDERR_FILENO, &first_stderr);
}

bool say_stderr_is_unchanged(void)
{
    struct stat now;
    return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == first_stderr.st_dev &&
           now.st_ino == first_stderr.st_ino;
}

// A closed pipe or a file at its size limit must not end the program.
static void write_without_signal(const char *bytes, size_t size)
{
    sigset_t signals, before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, &before);
    if (write(STDERR_FILENO, bytes, size) < 0)
        sigtimedwait(&signals, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void say_text(const char *text)
{
    char line[LINE_SIZE];
    char *at = stpcpy(line, "ompscope: ");
    for (const unsigned char *next = (const unsigned char *)text;
         *next && at < line + sizeof line - 1; next++) {
        bool is_c1_control = next[0] == 0xC2 && next[1] >= 0x80 && next[1] < 0xA0;
        *at++ = (char)(*next < ' ' || *next == 0x7F || is_c1_control ? '?' : *next);
        next += is_c1_control;
    }
    *at++ = '\n';
    if (say_stderr_is_unchanged())
        write_without_signal(line, (size_t)(at - line));
}

void say(const char *format, ...)
{
    char text[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    say_text(text);
}
