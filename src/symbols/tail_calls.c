#include "symbols/tail_calls.h"

#include "symbols/names.h"

// Decoding more of a module's functions than this would take longer than one line is worth.
enum {
    MOST_POINTER_TARGETS = 10000
};

struct tail_calls {
    struct images *images;
    // For each directive, an image to the entrances that a function pointer into it can lead to,
    // or to NULL if they are unknown.
    GHashTable *behind_pointers[DIRECTIVE_FLUSH + 1];
};

struct search {
    struct images *images;
    size_t modules_loaded;
    enum directive directive;
    GHashTable *visited; // the lists of tail calls that were followed
    GArray *found;       // of struct entrance
    bool met_pointer, met_foreign_pointer;
};

static void free_entrances(void *entrances)
{
    if (entrances)
        g_array_unref(entrances);
}

struct tail_calls *tail_calls_new(struct images *images)
{
    struct tail_calls *tail_calls = g_new(struct tail_calls, 1);
    tail_calls->images = images;
    for (size_t i = 0; i < G_N_ELEMENTS(tail_calls->behind_pointers); i++)
        tail_calls->behind_pointers[i] = g_hash_table_new_full(NULL, NULL, NULL, free_entrances);
    return tail_calls;
}

void tail_calls_free(struct tail_calls *tail_calls)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tail_calls->behind_pointers); i++)
        g_hash_table_unref(tail_calls->behind_pointers[i]);
    g_free(tail_calls);
}

static struct search search_begin(struct images *images, size_t modules_loaded,
                                  enum directive directive)
{
    return (struct search){
        .images = images,
        .modules_loaded = MIN(modules_loaded, images_count(images)),
        .directive = directive,
        .visited = g_hash_table_new(NULL, NULL),
        .found = g_array_new(FALSE, FALSE, sizeof(struct entrance)),
    };
}

static GArray *search_end(struct search *search)
{
    g_hash_table_unref(search->visited);
    return search->found;
}

static void add_entrance(struct search *search, struct image *image, uint64_t end)
{
    struct entrance entrance = {image, end};
    g_array_append_val(search->found, entrance);
}

static void follow_call(struct search *search, struct image *image, const struct call *call);

static void follow_function(struct search *search, struct image *image, uint64_t address)
{
    const GArray *calls = code_tail_calls(image->code, address);
    if (!calls || !g_hash_table_add(search->visited, (void *)calls))
        return;
    for (guint i = 0; i < calls->len; i++)
        follow_call(search, image, &g_array_index(calls, struct call, i));
}

static bool follow_export(struct search *search, struct image *image, const char *name)
{
    if (!image || binary_is_runtime(image->binary))
        return false;
    void *address = g_hash_table_lookup(binary_exports(image->binary), name);
    if (address)
        follow_function(search, image, GPOINTER_TO_SIZE(address));
    return address != NULL;
}

// The order of the modules doesn't say which of several definitions was bound, so follow them all.
static void follow_import(struct search *search, struct image *importer, const char *name)
{
    if (follow_export(search, importer, name))
        return;
    for (size_t i = 0; i < search->modules_loaded; i++)
        follow_export(search, images_at(search->images, i), name);
}

static void follow_call(struct search *search, struct image *image, const struct call *call)
{
    if (call->entry) {
        if (runtime_entry_reports(call->entry, search->directive))
            add_entrance(search, image, call->end);
    } else if (call->import) {
        follow_import(search, image, call->import);
    } else if (call->target) {
        follow_function(search, image, call->target);
    } else if (binary_calls_runtime(image->binary)) {
        search->met_pointer = true;
    } else {
        search->met_foreign_pointer = true;
    }
}

// Only the runtime calls the bodies of constructs.
static bool is_body(struct image *image, uint64_t address)
{
    struct function function;
    return binary_function_at(image->binary, address, &function) && function.symbol &&
           name_is_outlined(function.symbol);
}

static const GArray *behind_pointers(struct tail_calls *tail_calls, struct image *image,
                                     enum directive directive)
{
    void *found = NULL;
    if (g_hash_table_lookup_extended(tail_calls->behind_pointers[directive], image, NULL, &found))
        return found;
    g_autoptr(GArray) targets = code_pointer_targets(image->code);
    if (targets->len <= MOST_POINTER_TARGETS) {
        // With no modules to import from: what they export is a target in its own right.
        struct search search = search_begin(tail_calls->images, 0, directive);
        for (guint i = 0; i < targets->len; i++)
            if (!is_body(image, g_array_index(targets, uint64_t, i)))
                follow_function(&search, image, g_array_index(targets, uint64_t, i));
        found = search_end(&search);
    }
    g_hash_table_insert(tail_calls->behind_pointers[directive], image, found);
    return found;
}

static void follow_pointers(struct tail_calls *tail_calls, struct search *search)
{
    for (size_t i = 0; i < search->modules_loaded; i++) {
        struct image *image = images_at(search->images, i);
        if (!image || !binary_calls_runtime(image->binary) || binary_is_runtime(image->binary))
            continue;
        const GArray *found = behind_pointers(tail_calls, image, search->directive);
        if (!found) {
            g_array_set_size(search->found, 0);
            return;
        }
        g_array_append_vals(search->found, found->data, found->len);
    }
}

static void start_at_return_address(struct search *search, const struct site *site)
{
    struct image *image = images_of(search->images, site->module);
    if (!image)
        return;
    struct call call;
    if (!code_call_at(image->code, site->address, &call) || call.entry)
        add_entrance(search, image, site->address);
    else
        follow_call(search, image, &call);
}

static void start_at_bodies(struct tail_calls *tail_calls, struct search *search,
                            const struct site *enclosing)
{
    g_autoptr(GArray) entrances = tail_calls_resolve(tail_calls, enclosing);
    for (guint i = 0; i < entrances->len; i++) {
        struct entrance entrance = g_array_index(entrances, struct entrance, i);
        struct call call;
        if (!code_call_at(entrance.image->code, entrance.end, &call) || !call.entry)
            continue;
        g_autoptr(GArray) bodies = code_bodies(entrance.image->code, &call);
        for (guint j = 0; j < bodies->len; j++)
            follow_function(search, entrance.image, g_array_index(bodies, uint64_t, j));
    }
}

GArray *tail_calls_resolve(struct tail_calls *tail_calls, const struct site *site)
{
    struct search search = search_begin(tail_calls->images, site->modules_loaded, site->directive);
    if (site->module)
        start_at_return_address(&search, site);
    else if (site->enclosing)
        start_at_bodies(tail_calls, &search, site->enclosing);

    // Many of libc's functions end in a jump through a pointer that never leads back out.
    if (search.met_pointer || (search.met_foreign_pointer && search.found->len == 0))
        follow_pointers(tail_calls, &search);
    return search_end(&search);
}
