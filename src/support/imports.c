#include "support/imports.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static ElfW(Addr) dynamic_value(const struct link_map *object, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_ptr;
    return 0;
}

// The loader adds the load bias to some of the entries, in place.
const void *dynamic_table(const struct link_map *object, ElfW(Sxword) tag)
{
    ElfW(Addr) address = dynamic_value(object, tag);
    return (const void *)(address && address < object->l_addr ? object->l_addr + address : address);
}

// The dynamic section doesn't say how many symbols there are, but each one in use has a relocation.
const char *imports_find(const struct link_map *object,
                         bool (*is_last)(const struct import *import, const void *data),
                         const void *data)
{
    const char *strings = dynamic_table(object, DT_STRTAB);
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const ElfW(Versym) *versions = dynamic_table(object, DT_VERSYM);
    for (int is_call = 1; is_call >= 0; is_call--) {
        const ElfW(Rela) *relocations = dynamic_table(object, is_call ? DT_JMPREL : DT_RELA);
        size_t count =
            dynamic_value(object, is_call ? DT_PLTRELSZ : DT_RELASZ) / sizeof *relocations;
        // Most of a large library's have no symbol, and come first.
        for (size_t i = is_call ? 0 : dynamic_value(object, DT_RELACOUNT); relocations && i < count;
             i++) {
            size_t index = ELF64_R_SYM(relocations[i].r_info);
            struct import import = {strings + symbols[index].st_name,
                                    versions ? versions[index] : VER_NDX_GLOBAL, &symbols[index],
                                    (const void **)(object->l_addr + relocations[i].r_offset),
                                    is_call};
            if (index && symbols[index].st_shndx == SHN_UNDEF && is_last(&import, data))
                return import.name;
        }
    }
    return NULL;
}

struct redirecting {
    const struct redirection *list;
    enum reach reach;
    const void *address;
    const struct dl_phdr_info *object;
};

static const ElfW(Phdr) *
    segment_with(const struct dl_phdr_info *object, ElfW(Word) type, uintptr_t address)
{
    for (const ElfW(Phdr) *at = object->dlpi_phdr; at < object->dlpi_phdr + object->dlpi_phnum;
         at++)
        if (at->p_type == type && address - object->dlpi_addr - at->p_vaddr < at->p_memsz)
            return at;
    return NULL;
}

static void rebind(const struct dl_phdr_info *object, const void **slot, const void *to)
{
    const ElfW(Phdr) *segment = segment_with(object, PT_LOAD, (uintptr_t)slot);
    size_t size = (size_t)getpagesize();
    char *page = (char *)((uintptr_t)slot & -size);
    // The loader leaves a page writable if the read-only part ends inside it.
    bool is_protected = segment_with(object, PT_GNU_RELRO, (uintptr_t)page + size - 1);
    if (!segment || !(segment->p_flags & PF_W) ||
        (is_protected && mprotect(page, size, PROT_READ | PROT_WRITE) != 0))
        return;
    __atomic_store_n(slot, to, __ATOMIC_RELEASE);
    if (is_protected)
        mprotect(page, size, PROT_READ);
}

static bool redirect_import(const struct import *import, const void *data)
{
    const struct redirecting *redirecting = data;
    // Without a version it is not libc's. With a value, this program's stub is the function's
    // address for all, the new one included.
    if (import->version <= VER_NDX_GLOBAL || import->symbol->st_value)
        return false;
    for (const struct redirection *one = redirecting->list; one->name; one++)
        if (strcmp(import->name, one->name) == 0 && (import->is_call || *import->slot == one->from))
            rebind(redirecting->object, import->slot, one->to);
    return false;
}

static int redirect_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct redirecting *redirecting = data;
    bool is_that = segment_with(object, PT_LOAD, (uintptr_t)redirecting->address);
    if (is_that != (redirecting->reach == ONLY_THAT_OBJECT))
        return 0;
    struct link_map map = {.l_addr = object->dlpi_addr};
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            map.l_ld = (ElfW(Dyn) *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
    redirecting->object = object;
    imports_find(&map, redirect_import, redirecting);
    return 0;
}

void imports_redirect(const struct redirection *list, enum reach reach, const void *address)
{
    dl_iterate_phdr(redirect_object, &(struct redirecting){list, reach, address, NULL});
}
