// Names the file, line and function of one call.
#pragma once

#include "symbols/images.h"

struct places;

struct places *places_new(void);
void places_free(struct places *places);

// The place of the directive whose call of the runtime ends at `end`. False if the compiler has
// merged the calls of several directives.
bool place_of_directive(struct places *places, struct image *image, uint64_t end,
                        enum directive directive, struct place *place);

// The place of an ordinary call, which no directive explains.
struct place place_of_call(struct places *places, struct image *image, uint64_t end);

// For a module whose file can't be used. With NULL, for no module at all.
struct place place_without_binary(const struct module *module, uint64_t end);

// As symbols_visit_frames(). `image` is NULL if the module's file can't be used.
void places_visit_frames(struct image *image, const struct module *module, uint64_t address,
                         frame_visitor *visit, void *data);
