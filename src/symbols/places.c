#include "symbols/places.h"

#include <inttypes.h>
#include <string.h>

#include "symbols/names.h"
#include "symbols/origins.h"
#include "symbols/sources.h"

enum {
    DEEPEST_NESTING = 32,
};

struct places {
    struct sources *sources;
    GHashTable *labels; // each "name+0x1f" that was handed out, to its address
};

struct places *places_new(void)
{
    struct places *places = g_new(struct places, 1);
    places->sources = sources_new();
    places->labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return places;
}

void places_free(struct places *places)
{
    sources_free(places->sources);
    g_hash_table_unref(places->labels);
    g_free(places);
}

static const char *symbol_at(struct image *image, uint64_t address)
{
    struct function function;
    return binary_function_at(image->binary, address, &function) ? function.symbol : NULL;
}

static char *name_of_scope(const struct scope *scope, const char *symbol)
{
    const char *linkage_name = scope->linkage_name ? scope->linkage_name : scope->name;
    if (!linkage_name)
        return NULL;
    if (name_is_mangled(linkage_name))
        return name_of_owner(linkage_name);
    if (name_is_outlined(linkage_name)) {
        // The outer scope has Fortran's names as they were written.
        char *outer = scope->outer ? name_of_scope(scope->outer, symbol) : NULL;
        return outer ? outer : name_of_owner(linkage_name);
    }
    // GCC gives the DWARF of static functions and lambdas no linkage name.
    if (!scope->is_inlined && symbol && name_is_mangled(symbol))
        return name_of_owner(symbol);
    return g_strdup(scope->name ? scope->name : linkage_name);
}

static bool is_after(struct position position, struct position earlier)
{
    return position.file == earlier.file && position.line > earlier.line;
}

// DWARF doesn't say where a function ends, but it has ended where its callers' lines begin.
static bool can_hold(const struct scope *scope, struct position position)
{
    struct position start = scope->declared;
    if (start.file != position.file || is_after(start, position))
        return false;
    for (; scope->outer; scope = scope->outer)
        if ((is_after(scope->called_at, start) && !is_after(scope->called_at, position)) ||
            (is_after(scope->outer->declared, start) &&
             !is_after(scope->outer->declared, position)))
            return false;
    return true;
}

// A call without a line of its own can count as part of a function inlined just before it.
static const struct scope *scope_holding(struct image *image, uint64_t address,
                                         struct position position)
{
    const struct scope *scope = debug_info_scope(image->debug_info, address);
    struct position given = debug_info_position(image->debug_info, address);
    while (position.line && scope && scope->is_inlined && scope->outer &&
           !position_is_same(given, position) && !can_hold(scope, position)) {
        given = scope->called_at;
        scope = scope->outer;
    }
    return scope;
}

static char *name_at(struct image *image, uint64_t address, struct position position)
{
    const char *symbol = symbol_at(image, address);
    const struct scope *scope = scope_holding(image, address, position);
    // A body can start with inlined code, and is not that function's for it.
    struct function function;
    bool is_start =
        binary_function_at(image->binary, address, &function) && function.start == address;
    while (is_start && scope && scope->is_inlined)
        scope = scope->outer;
    char *name = scope ? name_of_scope(scope, symbol) : NULL;
    return name || !symbol ? name : name_of_owner(symbol);
}

// An address in the call that starts the outlined function around `address`, or 0.
static uint64_t creator_of(struct image *image, uint64_t address)
{
    struct function body;
    if (!binary_function_at(image->binary, address, &body))
        return 0;
    uint64_t end = code_find_creator(image->code, body.start);
    return end ? end - 1 : 0;
}

// Nothing in the name or DWARF of clang's tasks says whose they are.
static char *owner_at(struct image *image, uint64_t address, struct position position)
{
    char *name = name_at(image, address, position);
    for (int depth = 0; !name && depth < DEEPEST_NESTING && (address = creator_of(image, address));
         depth++)
        name = name_at(image, address, position);
    return name;
}

static char *module_label(const struct module *module, uint64_t end)
{
    g_autofree char *name = g_path_get_basename(module->path);
    return g_strdup_printf("%s+0x%" PRIx64, name, end);
}

static char *label_of(struct places *places, struct image *image, uint64_t end)
{
    struct function function;
    bool has_symbol = binary_function_at(image->binary, end - 1, &function) && function.symbol;
    g_autofree char *name = has_symbol ? owner_at(image, end - 1, (struct position){0}) : NULL;
    if (!name)
        return module_label(image->module, end);

    // The outlined parts and overloads of a function share its name, and often offsets too. The
    // offset within the module then tells them apart.
    char *label = g_strdup_printf("%s+0x%" PRIx64, name, end - function.start);
    void *known_end = g_hash_table_lookup(places->labels, label);
    if (name_is_outlined(function.symbol) || (known_end && GPOINTER_TO_SIZE(known_end) != end)) {
        g_free(label);
        return g_strdup_printf("%s+0x%" PRIx64, name, end);
    }
    g_hash_table_insert(places->labels, g_strdup(label), GSIZE_TO_POINTER(end));
    return label;
}

static struct place place_new(const struct module *module, struct position position,
                              const char *function)
{
    return (struct place){
        .file = g_utf8_make_valid(position.file ? position.file : "", -1),
        .line = position.line,
        .function = g_utf8_make_valid(function ? function : "", -1),
        .module = g_utf8_make_valid(module ? module->path : "", -1),
    };
}

void place_clear(struct place *place)
{
    g_free(place->file);
    g_free(place->function);
    g_free(place->module);
    g_free(place->name);
    *place = (struct place){0};
}

struct place place_without_binary(const struct module *module, uint64_t end)
{
    g_autofree char *label = module ? module_label(module, end) : NULL;
    struct place place = place_new(module, (struct position){0}, label);
    place.lacks_binary = module != NULL;
    return place;
}

static struct place place_at(struct places *places, struct image *image, uint64_t end,
                             struct origin origin)
{
    struct position position = origin.position;
    uint64_t inside = origin.inside;
    if (!position.file || !position.line) {
        g_autofree char *label = label_of(places, image, end);
        return place_new(image->module, (struct position){0}, label);
    }
    // A body that GCC found equal to another keeps its lines, but has no scope.
    const char *symbol = symbol_at(image, inside);
    bool is_copy = symbol && strstr(symbol, "._omp_") && !name_is_mangled(symbol) &&
                   !debug_info_scope(image->debug_info, inside);
    g_autofree char *name = origin.scope ? name_of_scope(origin.scope, symbol) : NULL;
    if (!name && !is_copy)
        name = owner_at(image, inside, position);
    if (!name) {
        const struct scope *scope = debug_info_scope_above(image->debug_info, inside, position);
        name = scope ? name_of_scope(scope, NULL) : module_label(image->module, end);
    }
    return place_new(image->module, position, name);
}

struct place place_of_call(struct places *places, struct image *image, uint64_t end)
{
    struct position position = debug_info_position(image->debug_info, end - 1);
    if (!position.line)
        position = debug_info_start(image->debug_info, debug_info_scope(image->debug_info, end - 1),
                                    end - 1);
    return place_at(places, image, end, (struct origin){position, end - 1, NULL});
}

static bool is_outlined(const struct scope *scope)
{
    const char *name = scope->linkage_name ? scope->linkage_name : scope->name;
    return name && name_is_outlined(name);
}

void places_visit_frames(struct image *image, const struct module *module, uint64_t address,
                         frame_visitor *visit, void *data)
{
    const struct scope *scope = image ? debug_info_scope(image->debug_info, address) : NULL;
    struct position position =
        image ? debug_info_position(image->debug_info, address) : (struct position){0};
    // What a construct's body was inlined into is only the compiler's wrapper.
    for (; scope && scope->is_inlined && scope->outer && !is_outlined(scope);
         scope = scope->outer) {
        g_autofree char *name = name_of_scope(scope, NULL);
        visit(place_new(module, position, name), data);
        position = scope->called_at;
    }
    const char *symbol = image ? symbol_at(image, address) : NULL;
    g_autofree char *name = scope ? name_of_scope(scope, symbol) : NULL;
    if (!name && symbol)
        name = name_of_owner(symbol);
    if (!name && symbol && (address = creator_of(image, address)))
        name = owner_at(image, address, (struct position){0});
    if (!name && module)
        name = g_path_get_basename(module->path);
    visit(place_new(module, position, name), data);
}

bool place_of_directive(struct places *places, struct image *image, uint64_t end,
                        enum directive directive, struct place *place)
{
    struct origin origin;
    if (!origin_find(places->sources, image, end, directive, &origin))
        return false;
    *place = place_at(places, image, end, origin);
    return true;
}
