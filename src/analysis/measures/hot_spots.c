#include "analysis/measures/hot_spots.h"

#include "support/order.h"

const char *const sample_state_names[STATE_COUNT] = {"work", "runtime", "wait", "lock", "idle"};

static const struct place *place_of(const struct recording *recording, struct stack_frames *frames,
                                    uint64_t location)
{
    uint64_t number = (location >> LOCATION_ADDRESS_BITS) - 1;
    const GArray *places = stack_frames_at(
        frames, number < recording->module_count ? &recording->modules[number] : NULL,
        (uint32_t)location);
    return &g_array_index(places, struct place, places->len - 1);
}

static int hottest_first(const void *a, const void *b)
{
    const struct hot_spot *one = a, *other = b;
    uint64_t first = one->ns + one->charged_ns, second = other->ns + other->charged_ns;
    return DESCENDING(first, second);
}

static void add(GArray *spots, GHashTable *numbers, struct hot_spot spot)
{
    const struct place *place = spot.place;
    char *key = g_strdup_printf("%p %d %u %s\n%s\n%s", (const void *)spot.construct, spot.state,
                                place->line, place->file, place->function, place->module);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
    if (number) {
        g_array_index(spots, struct hot_spot, number - 1).ns += spot.ns;
        g_array_index(spots, struct hot_spot, number - 1).charged_ns += spot.charged_ns;
        g_free(key);
    } else {
        g_array_append_val(spots, spot);
        g_hash_table_insert(numbers, key, GUINT_TO_POINTER(spots->len));
    }
}

GArray *hot_spots_merge(const struct run *run, const struct constructs *constructs,
                        struct stack_frames *frames)
{
    GArray *spots = g_array_new(false, false, sizeof(struct hot_spot));
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t thread = 0; thread < run->thread_count; thread++) {
        const struct replay *replay = run->threads[thread].replay;
        for (uint32_t i = 0; i < replay->samples.count; i++) {
            const struct sampled *sampled = table_at(&replay->samples, i);
            uint32_t context = (uint32_t)(sampled->key >> LOCATION_BITS),
                     row = context / STATE_COUNT;
            uint64_t key = row < replay->rows.count ? replay_row(replay, row)->key : 0;
            uint64_t location = sampled->key & ((UINT64_C(1) << LOCATION_BITS) - 1);
            add(spots, numbers,
                (struct hot_spot){
                    constructs_find(constructs, key), place_of(run->recording, frames, location),
                    (enum sample_state)(context % STATE_COUNT), sampled->ns, sampled->charged_ns});
        }
    }
    g_array_sort(spots, hottest_first);
    return spots;
}
