// Turns the code addresses of a finished process into the source lines of their directives.
#pragma once

#include "record/directive.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// An executable or shared library that the process had loaded.
struct module {
    char *path;
    char *build_id; // lower-case hex, "" if it has none
};

// Where the program entered the runtime. With a module, `address` is the return address less the
// load bias. Without one, the body of the region or task at `enclosing` ended in a tail call, which
// leaves no return address. With neither, nothing is known.
struct site {
    const struct module *module;
    uint64_t address;
    const struct site *enclosing;
    size_t modules_loaded; // how many of the process's modules had been seen when this site was
    enum directive directive;
};

struct place {
    char *file;        // "" without debug information
    unsigned line;     // 0 without debug information
    char *function;    // without debug information, "name+0x1f", or "module+0x1f" if stripped
    char *module;      // path of the binary that holds the code, "" if unknown
    char *name;        // of a user region; otherwise NULL
    bool lacks_binary; // the module's file was not the one that ran, or could not be read
};

struct symbols;

// `modules` must outlive the result. Binaries are opened only when a site needs them.
struct symbols *symbols_open(const struct module *modules, size_t count);
void symbols_close(struct symbols *symbols);

// Never fails. The strings are valid UTF-8, and the caller frees them with place_clear().
struct place symbols_locate(struct symbols *symbols, const struct site *site);
// For a site that is the address of data. `function` is the variable that holds it, or "".
struct place symbols_name_variable(struct symbols *symbols, const struct site *site);
void place_clear(struct place *place);

// Takes `place` over.
typedef void frame_visitor(struct place place, void *data);
// Visits the function at `address`, then those that it was inlined into: at least one. Without
// debug information their names have no offset. `module` may be NULL.
void symbols_visit_frames(struct symbols *symbols, const struct module *module, uint64_t address,
                          frame_visitor *visit, void *data);
