// The stand-in takes libgomp's place, and depends on libomp. It holds only what libomp has under
// another symbol version, or does differently from libgomp.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Defines `name` for the programs that ask for it at `version`. A call to `name` goes to libomp.
// Where it is a tail call, libomp sees the program's return address, and the tool needn't unwind.
#define STAND_IN(version, type, name, parameters)                                                  \
    __asm__(".symver stand_in_" #name ", " #name "@" version);                                     \
    __attribute__((visibility("default"))) type stand_in_##name parameters

typedef unsigned long long ull;

struct ident {
    int32_t reserved, flags, more_reserved[2];
    const char *source;
};

extern const struct ident unknown_place;

int __kmpc_global_thread_num(const struct ident *place);
