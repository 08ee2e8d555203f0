#include "symbols/images.h"

struct images {
    const struct module *modules;
    size_t count;
    GHashTable *opened; // struct module to struct image, or to NULL
};

// A library that was loaded several times is one image.
static guint module_hash(const void *module)
{
    return g_str_hash(((const struct module *)module)->path);
}

static gboolean module_equal(const void *left, const void *right)
{
    const struct module *a = left, *b = right;
    return g_str_equal(a->path, b->path) && g_str_equal(a->build_id, b->build_id);
}

static struct image *image_open(const struct module *module)
{
    struct binary *binary = binary_open(module);
    if (!binary)
        return NULL;
    struct image *image = g_new(struct image, 1);
    *image = (struct image){module, binary, code_open(binary), debug_info_open(binary)};
    return image;
}

static void image_close(void *data)
{
    struct image *image = data;
    if (!image)
        return;
    debug_info_close(image->debug_info);
    code_close(image->code);
    binary_close(image->binary);
    g_free(image);
}

struct images *images_new(const struct module *modules, size_t count)
{
    struct images *images = g_new(struct images, 1);
    *images = (struct images){modules, count,
                              g_hash_table_new_full(module_hash, module_equal, NULL, image_close)};
    return images;
}

void images_free(struct images *images)
{
    g_hash_table_unref(images->opened);
    g_free(images);
}

size_t images_count(const struct images *images)
{
    return images->count;
}

struct image *images_at(struct images *images, size_t index)
{
    return images_of(images, &images->modules[index]);
}

struct image *images_of(struct images *images, const struct module *module)
{
    void *image;
    if (!g_hash_table_lookup_extended(images->opened, module, NULL, &image)) {
        image = image_open(module);
        g_hash_table_insert(images->opened, (void *)module, image);
    }
    return image;
}
