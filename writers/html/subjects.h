// Numbers what slices are about: a name, or from FIRST_NEST on a name inside another subject. 0 is
// for nothing. Beyond the limits, a name becomes nothing and a nest its name.
#pragma once

#include <jansson.h>
#include <stdint.h>

enum {
    FIRST_NEST = 4096, // share/report/timeline.js has it too
};

struct subjects {
    json_t *names, *nests; // arrays; a nest is a pair of its name and its outer subject
    json_t *numbers;
};

struct subjects subjects_new(void);
uint32_t subjects_number(struct subjects *subjects, const char *name);
uint32_t subjects_nest(struct subjects *subjects, uint32_t name, uint32_t outer);
// Moves them into a sketch.
void subjects_finish(struct subjects *subjects, json_t *sketch);
