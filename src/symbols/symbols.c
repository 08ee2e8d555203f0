#include "symbols/symbols.h"

#include "symbols/names.h"
#include "symbols/places.h"
#include "symbols/tail_calls.h"

struct symbols {
    struct images *images;
    struct tail_calls *tail_calls;
    struct places *places;
};

struct symbols *symbols_open(const struct module *modules, size_t count)
{
    struct symbols *symbols = g_new(struct symbols, 1);
    symbols->images = images_new(modules, count);
    symbols->tail_calls = tail_calls_new(symbols->images);
    symbols->places = places_new();
    return symbols;
}

void symbols_close(struct symbols *symbols)
{
    places_free(symbols->places);
    tail_calls_free(symbols->tail_calls);
    images_free(symbols->images);
    g_free(symbols);
}

static bool is_same_place(const struct place *a, const struct place *b)
{
    // Without lines, the function's offset is all that tells directives apart.
    return a->line == b->line && g_str_equal(a->file, b->file) &&
           (a->line || g_str_equal(a->function, b->function));
}

// Succeeds if every way that the site can have entered the runtime belongs to one directive.
static bool find_directive(struct symbols *symbols, const struct site *site, struct place *place)
{
    g_autoptr(GArray) entrances = tail_calls_resolve(symbols->tail_calls, site);
    bool is_certain = entrances->len > 0;
    *place = (struct place){0};
    for (guint i = 0; i < entrances->len && is_certain; i++) {
        struct entrance entrance = g_array_index(entrances, struct entrance, i);
        struct place other = {0};
        is_certain = place_of_directive(symbols->places, entrance.image, entrance.end,
                                        site->directive, i == 0 ? place : &other) &&
                     (i == 0 || is_same_place(place, &other));
        place_clear(&other);
    }
    if (!is_certain)
        place_clear(place);
    return is_certain;
}

struct place symbols_locate(struct symbols *symbols, const struct site *site)
{
    struct image *image = site->module ? images_of(symbols->images, site->module) : NULL;
    if (image && binary_is_runtime(image->binary)) {
        struct site outside = *site;
        outside.module = NULL;
        return symbols_locate(symbols, &outside);
    }
    struct place place;
    if (find_directive(symbols, site, &place))
        return place;
    if (image)
        return place_of_call(symbols->places, image, site->address);
    if (!site->module && site->enclosing)
        return symbols_locate(symbols, site->enclosing);
    return place_without_binary(site->module, site->address);
}

struct place symbols_name_variable(struct symbols *symbols, const struct site *site)
{
    struct image *image = site->module ? images_of(symbols->images, site->module) : NULL;
    const char *symbol = image ? binary_variable_at(image->binary, site->address) : NULL;
    g_autofree char *name = name_of_variable(symbol ? symbol : "");
    return (struct place){g_strdup(""), 0, g_utf8_make_valid(name, -1), g_strdup(""), NULL, false};
}

void symbols_visit_frames(struct symbols *symbols, const struct module *module, uint64_t address,
                          frame_visitor *visit, void *data)
{
    places_visit_frames(module ? images_of(symbols->images, module) : NULL, module, address, visit,
                        data);
}
