#include "load/site_file.h"

#include <fcntl.h>
#include <unistd.h>

const char *site_file_folder(const struct folders *folders)
{
    return file_size(folders->shared, FILE_SITES, 0) > file_size(folders->stored, FILE_SITES, 0)
               ? folders->shared
               : folders->stored;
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

static bool add_label(GArray *labels, GArray *sites, const struct block *block)
{
    const struct label_entry *entry = block->data;
    if (block->size <= sizeof *entry || sites->len >= SITE_LIMIT || entry->base >= sites->len ||
        entry->type == LABEL_NONE)
        return false;
    g_autofree char *text = g_strndup((const char *)(entry + 1), block->size - sizeof *entry);
    struct label label = {entry->base, entry->type, entry->number, g_utf8_make_valid(text, -1)};
    g_array_set_size(labels, sites->len);
    g_array_append_val(labels, label);
    g_array_append_vals(sites, &(struct site_entry){.module = MODULE_NONE}, 1);
    return true;
}

static bool add_entry(GArray *modules, GArray *sites, GArray *labels, const struct block *block)
{
    switch (*(const uint32_t *)block->data) {
    case ENTRY_MODULE:
        return add_module(modules, block);
    case ENTRY_LABEL:
        return add_label(labels, sites, block);
    default:
        return add_site(sites, modules, block);
    }
}

static enum block_status read_entries(int fd, GArray *modules, GArray *sites, GArray *labels)
{
    struct block block = {0};
    off_t offset = 0;
    enum block_status status;
    while ((status = block_read(fd, &offset, &block)) == BLOCK_READ && block.size > 0 &&
           add_entry(modules, sites, labels, &block))
        ;
    free(block.data);
    return status;
}

void site_file_read(struct recording *recording)
{
    GArray *modules = g_array_new(false, false, sizeof(struct module));
    g_autoptr(GArray) entries = g_array_new(false, true, sizeof(struct site_entry));
    GArray *labels = g_array_new(false, true, sizeof(struct label));
    g_array_set_size(entries, SITE_FIRST);
    int fd = file_open(site_file_folder(&recording->folders), FILE_SITES, 0, O_RDONLY);
    enum block_status status = fd < 0 ? BLOCK_END : read_entries(fd, modules, entries, labels);
    if (fd >= 0)
        close(fd);
    // An entry that was being written at the end was not in use yet.
    bool was_interrupted = status == BLOCK_CUT_SHORT && !recording->info.site_entries;
    if ((status != BLOCK_END && !was_interrupted) ||
        modules->len + entries->len - SITE_FIRST < recording->info.site_entries)
        recording_note(recording, NOTE_OF_LOST_SITES);

    recording->module_count = modules->len;
    recording->modules = (struct module *)g_array_free(modules, false);
    recording->site_count = entries->len;
    recording->sites = g_new0(struct site, entries->len);
    recording->labels = (struct label *)g_array_free(g_array_set_size(labels, entries->len), false);
    for (guint i = SITE_FIRST; i < entries->len; i++) {
        if (recording->labels[i].type == LABEL_NOTE)
            recording_note(recording, "%s", recording->labels[i].text);
        const struct site_entry *entry = &g_array_index(entries, struct site_entry, i);
        recording->sites[i] = (struct site){
            .module = entry->module == MODULE_NONE ? NULL : &recording->modules[entry->module],
            .address = entry->address,
            .enclosing =
                entry->enclosing >= SITE_FIRST ? &recording->sites[entry->enclosing] : NULL,
            .modules_loaded = entry->modules_loaded};
    }
}

const struct label *recording_label(const struct recording *recording, unsigned site,
                                    enum label_type type)
{
    for (; site < recording->site_count && recording->labels[site].type != LABEL_NONE;
         site = recording->labels[site].base)
        if (recording->labels[site].type == type)
            return &recording->labels[site];
    return NULL;
}
