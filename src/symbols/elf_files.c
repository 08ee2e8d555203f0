#include "symbols/elf_files.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

static char *build_id_of(Elf *elf)
{
    const void *bytes = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    GString *hex = g_string_new("");
    for (ssize_t i = 0; i < size; i++)
        g_string_append_printf(hex, "%02x", ((const unsigned char *)bytes)[i]);
    return g_string_free(hex, FALSE);
}

Elf *elf_file_open(const char *path, const char *build_id)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    bool readable = elf_kind(elf) == ELF_K_ELF && elf_cntl(elf, ELF_C_FDREAD) == 0;
    close(descriptor);

    g_autofree char *found_id = readable ? build_id_of(elf) : NULL;
    if (g_strcmp0(found_id, build_id) == 0)
        return elf;
    elf_end(elf);
    return NULL;
}

Elf_Scn *elf_file_section(Elf *elf, const char *name)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            g_strcmp0(elf_strptr(elf, names, header.sh_name), name) == 0)
            return section;
    }
    return NULL;
}

static bool has_dwarf(Elf *elf)
{
    return elf_file_section(elf, ".debug_info") || elf_file_section(elf, ".zdebug_info");
}

static bool has_checksum(Elf *elf, GElf_Word checksum)
{
    size_t size;
    const char *bytes = elf_rawfile(elf, &size);
    return bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum;
}

static bool is_debug_file(const char *path, const char *build_id, GElf_Word checksum)
{
    Elf *elf = elf_file_open(path, build_id);
    bool matches = elf && has_dwarf(elf) && (*build_id || has_checksum(elf, checksum));
    elf_end(elf);
    return matches;
}

char *elf_file_find_dwarf(Elf *elf, const char *path, bool search_system)
{
    if (has_dwarf(elf))
        return g_strdup(path);

    g_autofree char *build_id = build_id_of(elf);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
    GElf_Word checksum = 0;
    const char *link_name = dwelf_elf_gnu_debuglink(elf, &checksum);
    if (link_name) {
        g_autofree char *real_path = realpath(path, NULL);
        g_autofree char *folder = g_path_get_dirname(real_path ? real_path : path);
        g_ptr_array_add(candidates, g_build_filename(folder, link_name, NULL));
        g_ptr_array_add(candidates, g_build_filename(folder, ".debug", link_name, NULL));
        if (search_system)
            g_ptr_array_add(candidates,
                            g_build_filename(SYSTEM_DEBUG_FOLDER, folder, link_name, NULL));
    }
    if (search_system && *build_id)
        g_ptr_array_add(candidates, g_strdup_printf(SYSTEM_DEBUG_FOLDER "/.build-id/%.2s/%s.debug",
                                                    build_id, build_id + 2));

    for (guint i = 0; i < candidates->len; i++)
        if (is_debug_file(candidates->pdata[i], build_id, checksum))
            return g_strdup(candidates->pdata[i]);
    return NULL;
}
