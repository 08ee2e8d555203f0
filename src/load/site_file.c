#include "load/site_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static off_t size_in(const char *folder)
{
    char path[PATH_MAX];
    struct stat file;
    file_path(path, folder, FILE_SITES, 0);
    return *folder && lstat(path, &file) == 0 ? file.st_size : 0;
}

const char *site_file_folder(const struct folders *folders)
{
    return size_in(folders->shared) > size_in(folders->stored) ? folders->shared : folders->stored;
}

static bool add_module(GArray *modules, const struct block *block)
{
    const struct module_entry *entry = block->data;
    if (block->size <= sizeof *entry || entry->build_id_size > BUILD_ID_LIMIT)
        return false;
    GString *build_id = g_string_new("");
    for (uint32_t i = 0; i < entry->build_id_size; i++)
        g_string_append_printf(build_id, "%02x", entry->build_id[i]);
    struct module module = {g_strndup((const char *)(entry + 1), block->size - sizeof *entry),
                            g_string_free(build_id, false)};
    g_array_append_val(modules, module);
    return true;
}

static bool add_site(GArray *sites, const GArray *modules, const struct block *block)
{
    const struct site_entry *entry = block->data;
    if (block->size != sizeof *entry || sites->len >= SITE_LIMIT ||
        entry->enclosing >= sites->len || entry->modules_loaded > modules->len ||
        (entry->module != MODULE_NONE && entry->module >= modules->len))
        return false;
    g_array_append_val(sites, *entry);
    return true;
}

static bool read_entries(int fd, GArray *modules, GArray *sites)
{
    struct block block = {0};
    off_t offset = 0;
    enum block_status status;
    while ((status = block_read(fd, &offset, &block)) == BLOCK_READ && block.size > 0 &&
           (*(const uint32_t *)block.data == ENTRY_MODULE ? add_module(modules, &block)
                                                          : add_site(sites, modules, &block)))
        ;
    free(block.data);
    return status == BLOCK_END;
}

void site_file_read(struct recording *recording)
{
    GArray *modules = g_array_new(false, false, sizeof(struct module));
    g_autoptr(GArray) entries = g_array_new(false, true, sizeof(struct site_entry));
    g_array_set_size(entries, SITE_FIRST);
    int fd = file_open(site_file_folder(&recording->folders), FILE_SITES, 0, O_RDONLY);
    if (fd >= 0) {
        // An entry that a kill cut short was not in use yet.
        if (!read_entries(fd, modules, entries) && recording->info.ending == ENDING_EXIT)
            recording_note(recording, "The recording's list of sites is damaged.");
        close(fd);
    }

    recording->module_count = modules->len;
    recording->modules = (struct module *)g_array_free(modules, false);
    recording->site_count = entries->len;
    recording->sites = g_new0(struct site, entries->len);
    for (guint i = SITE_FIRST; i < entries->len; i++) {
        const struct site_entry *entry = &g_array_index(entries, struct site_entry, i);
        recording->sites[i] = (struct site){
            .module = entry->module == MODULE_NONE ? NULL : &recording->modules[entry->module],
            .address = entry->address,
            .enclosing =
                entry->enclosing >= SITE_FIRST ? &recording->sites[entry->enclosing] : NULL,
            .modules_loaded = entry->modules_loaded};
    }
}
