// Finds what an object that was linked with libgomp needs and libomp lacks.
#pragma once

#include <link.h>
#include <stdbool.h>

// Also true for the copies in Python wheels, such as libgomp-a34b3233.so.1.
bool is_libgomp(const char *path);

struct need {
    const char *symbol; // NULL if nothing is lacking
    const char *construct;
};

// `object` is mapped, and need not be relocated.
struct need unmet_need(const struct link_map *object);
