// Gives a target construct a site with its line and device, and its operations their variables.
#pragma once

#include "offload/call.h"
#include "offload/devices.h"

enum {
    KNOWN_NAMES = 256,
    LARGEST_DESCRIPTOR = 512,
};

struct variable {
    unsigned site;      // the construct's, if nothing names it
    uint32_t identity;  // tells apart what lies at one address at different times
    bool is_descriptor; // it only leads to data, and no clause of its own decides its copies
    const void *base;
};

// One thread's, so that no text is read in steady state.
struct names {
    struct known_name {
        const void *first, *second;
        uint64_t numbers;
        struct variable variable;
    } known[KNOWN_NAMES];
};

struct target_place {
    const struct offload_call *call; // NULL without `ompscope run`
    unsigned site;
    size_t last_component;
};

// NULL if the library that notes calls isn't there.
const struct offload_call *names_current_call(void);

struct target_place names_place(struct names *names, const struct recorder *self,
                                const struct offload_call *call, const void *address,
                                const struct device *device);

// Of the host's `size` bytes at `address`.
struct variable names_variable(struct names *names, struct target_place *place, uintptr_t address,
                               size_t size);
unsigned names_item(struct names *names, const struct target_place *place, uint32_t item);
// For a copy that points the host's `pointer`, in its device copy, at what is mapped behind it.
unsigned names_attachment(struct names *names, struct target_place *place, uintptr_t pointer);
// For the buffer in which the runtime sends small firstprivate arrays together.
struct variable names_firstprivate(struct names *names, const struct target_place *place);
