// What a module's ELF file says: its contents, functions, imports and exports.
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "symbols/symbols.h"

struct binary;

struct section {
    uint64_t address;
    size_t size;
    const uint8_t *bytes;
    bool is_code, is_plt, is_data;
};

struct function {
    uint64_t start, end;
    const char *symbol; // NULL if stripped
};

// NULL if the file is unreadable or no longer the one that ran.
struct binary *binary_open(const struct module *module);
void binary_close(struct binary *binary);

bool binary_is_x86_64(const struct binary *binary);
bool binary_is_relocatable(const struct binary *binary);
bool binary_is_runtime(const struct binary *binary);
bool binary_calls_runtime(const struct binary *binary);

// The file that holds its DWARF, or NULL.
const char *binary_dwarf_path(struct binary *binary);

// Of struct section: those that are loaded from the file.
const GArray *binary_sections(const struct binary *binary);
const struct section *binary_section_at(const struct binary *binary, uint64_t address);

// The pointer stored at `address`, less the load bias; 0 if unknown.
uint64_t binary_pointer_at(struct binary *binary, uint64_t address);
const char *binary_string_at(const struct binary *binary, uint64_t address);

bool binary_function_at(struct binary *binary, uint64_t address, struct function *function);
// The symbol of the variable that holds `address`, or NULL.
const char *binary_variable_at(struct binary *binary, uint64_t address);

// The name that the dynamic linker binds to an entry of the global offset table, or NULL.
const char *binary_import_at(struct binary *binary, uint64_t slot);

// From the names of the functions that other modules can call to their addresses.
GHashTable *binary_exports(struct binary *binary);
