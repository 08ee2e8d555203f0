// Text for people: figures with their units, and names that can't act on a terminal.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct figure {
    char text[32];
};

struct figure format_count(uint64_t count); // 1,234,567
struct figure format_duration(uint64_t ns); // 12.4 s, 310 ms
struct figure format_bytes(uint64_t bytes); // 512 B, 8.00 kB, 1.25 GB
struct figure format_percent(double share); // 61 %

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

// Valid UTF-8 without control characters. The caller frees it.
char *text_for_terminal(const char *text);
// In terminal columns.
int text_width(const char *text);

bool wants_colour(FILE *stream);

// "ompscope: " and one line on stderr.
__attribute__((format(printf, 1, 2))) void print_error(const char *format, ...);
