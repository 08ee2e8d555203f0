#include "capture/modules.h"

#include "capture/site_log.h"
#include "record/process.h"

#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int __cxa_atexit(void (*function)(void *), void *argument, void *dso_handle);

struct logged_module {
    struct module_entry entry;
    char path[PATH_MAX];
};

// One for each entry of the log. A module that comes back gets its old one.
struct known_module {
    struct known_module *next, *newer;
    const struct logged_module *logged;
    struct loaded_module loaded; // its range is empty while it isn't
    void (*on_unload)(struct code_range);
};

static struct known_module *known;
static uint32_t known_count;

static struct code_range range_of(const struct dl_phdr_info *info)
{
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++)
        if (segment->p_type == PT_LOAD) {
            start = segment->p_vaddr < start ? segment->p_vaddr : start;
            end = segment->p_vaddr + segment->p_memsz;
        }
    return (struct code_range){info->dlpi_addr + start, end > start ? end - start : 0};
}

struct library_search {
    uintptr_t address;
    const char *prefix; // of its file's name, or NULL
    struct code_range found;
};

static int match_library(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct library_search *search = data;
    bool found =
        search->prefix
            ? strncmp(basename(info->dlpi_name), search->prefix, strlen(search->prefix)) == 0
            : info->dlpi_name[0] && code_range_holds(range_of(info), search->address);
    if (found)
        search->found = range_of(info);
    return found;
}

struct code_range modules_library_at(uintptr_t address)
{
    struct library_search search = {.address = address};
    dl_iterate_phdr(match_library, &search);
    return search.found;
}

static int holds(struct dl_phdr_info *info, size_t size, void *address)
{
    (void)size;
    return code_range_holds(range_of(info), (uintptr_t)address);
}

bool modules_hold(uintptr_t address)
{
    return dl_iterate_phdr(holds, (void *)address);
}

struct code_range modules_library_named(const char *prefix)
{
    struct library_search search = {.prefix = prefix};
    dl_iterate_phdr(match_library, &search);
    return search.found;
}

static size_t padded(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

static void read_build_id(const struct dl_phdr_info *info, struct module_entry *entry)
{
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        const char *notes = (const char *)(info->dlpi_addr + segment->p_vaddr);
        size_t alignment = segment->p_align == 8 ? 8 : 4;
        for (size_t at = 0;
             segment->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
            const ElfW(Nhdr) *note = (const void *)(notes + at);
            size_t content = at + padded(sizeof *note + note->n_namesz, alignment);
            at = content + padded(note->n_descsz, alignment);
            if (at <= segment->p_memsz && note->n_type == NT_GNU_BUILD_ID &&
                note->n_namesz == sizeof "GNU" && memcmp(note + 1, "GNU", sizeof "GNU") == 0 &&
                note->n_descsz <= BUILD_ID_LIMIT) {
                entry->build_id_size = note->n_descsz;
                memcpy(entry->build_id, notes + content, note->n_descsz);
            }
        }
    }
}

// The loader's name is empty for the executable, and may be relative to a folder long left.
static void read_mapped_path(uintptr_t address, char path[PATH_MAX])
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    size_t capacity = 0;
    while (maps && getline(&line, &capacity, maps) > 0) {
        char *rest;
        uintptr_t start = strtoumax(line, &rest, 16);
        if (start > address || address >= strtoumax(rest + 1, NULL, 16))
            continue;
        const char *name = strchr(line, '/');
        if (name)
            snprintf(path, PATH_MAX, "%.*s", (int)strcspn(name, "\n"), name);
        // The only character that the kernel escapes here.
        for (char *newline; (newline = strstr(path, "\\012"));) {
            *newline = '\n';
            memmove(newline + 1, newline + 4, strlen(newline + 4) + 1);
        }
        break;
    }
    free(line);
    if (maps)
        fclose(maps);
}

static struct known_module *log_module(const struct dl_phdr_info *info, struct code_range range)
{
    static struct logged_module module; // too large for a small thread's stack
    module = (struct logged_module){.entry.entry = ENTRY_MODULE};
    read_build_id(info, &module.entry);
    snprintf(module.path, sizeof module.path, "%s", info->dlpi_name);
    if (module.path[0] != '/')
        read_mapped_path(range.start, module.path);

    for (struct known_module *old = known; old; old = old->next)
        if (!old->loaded.range.size && strcmp(old->logged->path, module.path) == 0 &&
            memcmp(&old->logged->entry, &module.entry, sizeof module.entry) == 0)
            return old;

    struct known_module *new = calloc(1, sizeof *new);
    size_t size = sizeof module.entry + padded(strlen(module.path) + 1, sizeof(uint32_t));
    if (!new || !(new->logged = site_log_append(&module, size))) {
        free(new);
        return NULL;
    }
    new->loaded.number = known_count++;
    new->next = known;
    if (known)
        known->newer = new;
    return known = new;
}

static void on_module_unload(void *data)
{
    struct known_module *module = data;
    site_log_lock();
    module->on_unload(module->loaded.range);
    module->loaded.range.size = 0;
    module->loaded.is_watched = false;
    module->loaded.may_have_sites = true;
    site_log_unlock();
}

// The loader tells nobody of a dlclose, but a library's own destructor runs the exit handlers that
// were registered for its __dso_handle: the first word of its data that points to itself.
static void *dso_handle(const struct dl_phdr_info *info)
{
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        uintptr_t start = info->dlpi_addr + segment->p_vaddr, end = start + segment->p_filesz;
        for (const ElfW(Phdr) *other = info->dlpi_phdr; other < info->dlpi_phdr + info->dlpi_phnum;
             other++)
            if (other->p_type == PT_GNU_RELRO && info->dlpi_addr + other->p_vaddr <= start &&
                info->dlpi_addr + other->p_vaddr + other->p_memsz > start)
                start = info->dlpi_addr + other->p_vaddr + other->p_memsz;
        for (uintptr_t at = padded(start, sizeof at); at + sizeof at <= end; at += sizeof at)
            if (*(const volatile uintptr_t *)at == at)
                return (void *)at;
    }
    return NULL;
}

struct module_search {
    uintptr_t address;
    void (*on_unload)(struct code_range);
    struct known_module *found;
    struct known_module *likely; // the loader lists modules in the order in which they were logged
};

static bool has_range(const struct known_module *module, struct code_range range)
{
    return memcmp(&module->loaded.range, &range, sizeof range) == 0;
}

static struct known_module *known_at(struct code_range range, struct known_module *likely)
{
    if (likely && has_range(likely, range))
        return likely;
    struct known_module *module = known;
    while (module && !has_range(module, range))
        module = module->next;
    return module;
}

static int visit(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct module_search *search = data;
    struct code_range range = range_of(info);
    struct known_module *module = known_at(range, search->likely);
    search->likely = module ? module->newer : NULL;
    bool is_wanted = code_range_holds(range, search->address);
    // Nobody watched it, so another of the same size may have taken its place.
    if (module && is_wanted && !module->loaded.is_watched) {
        module->loaded.range.size = 0;
        module = NULL;
    }
    if (!module && !(module = log_module(info, range)))
        return 0;
    module->loaded.range = range;
    module->loaded.bias = info->dlpi_addr;
    if (is_wanted) {
        void *handle = info->dlpi_name[0] && !module->loaded.is_watched ? dso_handle(info) : NULL;
        if (handle)
            __cxa_atexit(on_module_unload, module, handle);
        module->on_unload = search->on_unload;
        module->loaded.is_watched = true;
        search->found = module;
    }
    return 0;
}

const struct loaded_module *modules_find(uintptr_t address, void (*on_unload)(struct code_range))
{
    for (const struct known_module *module = known; module; module = module->next)
        if (module->loaded.is_watched && code_range_holds(module->loaded.range, address))
            return &module->loaded;
    struct module_search search = {address, on_unload, NULL, NULL};
    dl_iterate_phdr(visit, &search);
    return search.found ? &search.found->loaded : NULL;
}

uint32_t modules_logged(void)
{
    return known_count;
}

const struct loaded_module *modules_logged_at(uintptr_t address)
{
    for (const struct known_module *module = known; module; module = module->next)
        if (code_range_holds(module->loaded.range, address))
            return &module->loaded;
    return NULL;
}
