#include "analysis/measures/stack_frames.h"

#include "support/files.h"

#include <inttypes.h>
#include <jansson.h>

struct stack_frames {
    const struct recording *recording;
    char *path;
    json_t *kept;      // by "module:address", a list of [file, line, function, module]
    GHashTable *known; // the same as places
    struct symbols *symbols;
    bool has_new;
};

struct stack_frames *stack_frames_open(const struct recording *recording, struct symbols *symbols)
{
    struct stack_frames *frames = g_new0(struct stack_frames, 1);
    frames->recording = recording;
    frames->symbols = symbols;
    frames->path = g_build_filename(recording->folders.stored, "frames.json", NULL);
    frames->kept = json_load_file(frames->path, 0, NULL);
    if (!json_is_object(frames->kept)) {
        json_decref(frames->kept);
        frames->kept = json_object();
    }
    frames->known =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    return frames;
}

void stack_frames_close(struct stack_frames *frames)
{
    g_autofree char *text = frames->has_new && frames->recording->is_on_this_host
                                ? json_dumps(frames->kept, JSON_COMPACT)
                                : NULL;
    if (text)
        file_replace(frames->path, text, strlen(text), NULL);
    json_decref(frames->kept);
    g_hash_table_unref(frames->known);
    g_free(frames->path);
    g_free(frames);
}

static void read_kept(const json_t *kept, GArray *places)
{
    for (size_t i = 0; i < json_array_size(kept); i++) {
        const char *file, *function, *module;
        int line;
        if (json_unpack(json_array_get(kept, i), "[siss]", &file, &line, &function, &module) == 0)
            g_array_append_vals(places,
                                &(struct place){.file = g_strdup(file),
                                                .line = (unsigned)MAX(0, line),
                                                .function = g_strdup(function),
                                                .module = g_strdup(module)},
                                1);
    }
}

struct found_frames {
    GArray *places;
    json_t *kept;
};

static void add_frame(struct place place, void *data)
{
    struct found_frames *found = data;
    g_array_prepend_val(found->places, place);
    json_array_insert_new(
        found->kept, 0,
        json_pack("[siss]", place.file, (int)place.line, place.function, place.module));
}

const GArray *stack_frames_at(struct stack_frames *frames, const struct module *module,
                              uint64_t address)
{
    const struct recording *recording = frames->recording;
    g_autofree char *key =
        g_strdup_printf("%td:%" PRIx64, module ? module - recording->modules : -1, address);
    GArray *places = g_hash_table_lookup(frames->known, key);
    if (places)
        return places;
    places = g_array_new(false, false, sizeof(struct place));
    g_array_set_clear_func(places, (GDestroyNotify)place_clear);
    read_kept(json_object_get(frames->kept, key), places);
    if (!places->len) {
        frames->has_new = true;
        struct found_frames found = {places, json_array()};
        symbols_visit_frames(frames->symbols, module, address, add_frame, &found);
        json_object_set_new(frames->kept, key, found.kept);
    }
    g_hash_table_insert(frames->known, g_steal_pointer(&key), places);
    return places;
}
