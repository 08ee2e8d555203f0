// The library's own lines on stderr.
#pragma once

#include <stdbool.h>

// Notes which file stderr is. The program may later put one of its own there.
void say_remember_stderr(void);
bool say_stderr_is_unchanged(void);

// One line, with control characters replaced.
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);
// The same without formatting. Async-signal-safe.
void say_text(const char *text);
