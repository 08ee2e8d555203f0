// The modules of a process, each opened when it is first needed.
#pragma once

#include "symbols/binary.h"
#include "symbols/code.h"
#include "symbols/debug_info.h"

struct images;

struct image {
    const struct module *module;
    struct binary *binary;
    struct code *code;
    struct debug_info *debug_info;
};

struct images *images_new(const struct module *modules, size_t count);
void images_free(struct images *images);

size_t images_count(const struct images *images);

// NULL if the module's file is unreadable or no longer the one that ran.
struct image *images_at(struct images *images, size_t index);
struct image *images_of(struct images *images, const struct module *module);
