// Opens a module's files, and only those that belong to the build that ran.
#pragma once

#include <gelf.h>
#include <stdbool.h>

// NULL if the file is unreadable or has another build id. Holds no descriptor; use elf_end().
Elf *elf_file_open(const char *path, const char *build_id);

// The first section whose name is `name`, or NULL.
Elf_Scn *elf_file_section(Elf *elf, const char *name);

// The path of the file with the module's DWARF, which may be `path` itself, or NULL. Looks where
// GDB does, but in the system's folder only on request, and never on the network.
char *elf_file_find_dwarf(Elf *elf, const char *path, bool search_system);
