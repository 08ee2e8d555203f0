// Finds CUPTI at run time.
#pragma once

#include <cupti.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

// The major version is that of the headers. The loader's own search comes first.
static inline void *cupti_open(void)
{
    char name[32], path[PATH_MAX];
    snprintf(name, sizeof name, "libcupti.so.%d", CUDA_VERSION / 1000);
    snprintf(path, sizeof path, "%s/%s", CUPTI_FOLDER, name);
    void *handle = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    return handle ? handle : dlopen(path, RTLD_NOW | RTLD_LOCAL);
}
