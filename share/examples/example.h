// Each example has one fault, and takes --fixed to apply the change that ompscope advises.
//
//   clang -O2 -g -fopenmp heat.c -lm -o heat
//   OMP_TOOL_LIBRARIES=libtool.so ./heat
//   OMP_TOOL_LIBRARIES=libtool.so ./heat --fixed
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool is_fixed(int argc, char **argv)
{
    return argc > 1 && strcmp(argv[1], "--fixed") == 0;
}
