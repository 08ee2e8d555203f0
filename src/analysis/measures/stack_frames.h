// The functions that are active at an address, inlined ones included. Like the lines of sites, they
// are kept in the recording once they are found.
#pragma once

#include "load/recording.h"

struct stack_frames;

struct stack_frames *stack_frames_open(const struct recording *recording, struct symbols *symbols);
void stack_frames_close(struct stack_frames *frames);

// Of struct place, the outermost first, and never empty. `module` may be NULL.
const GArray *stack_frames_at(struct stack_frames *frames, const struct module *module,
                              uint64_t address);
