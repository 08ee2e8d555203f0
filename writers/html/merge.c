// One sketch from those of a job's processes.
#include "html/sketch.h"
#include "html/slices.h"
#include "html/stacks.h"
#include "html/subjects.h"
#include "json/rows.h"
#include "json/values.h"

struct merged {
    uint64_t start, span;
    size_t lanes_each;
    guint buckets;
    struct subjects subjects;
    json_t *lanes;
};

static uint64_t delay_of(const struct merged *merged, const json_t *sketch)
{
    return number_at(sketch, "start_unix_ns") - merged->start;
}

static struct merged plan(const json_t *sketches)
{
    struct merged merged = {.start = UINT64_MAX,
                            .lanes_each = MOST_LANES / MAX(1, json_array_size(sketches)),
                            .subjects = subjects_new(),
                            .lanes = json_array()};
    size_t index, lanes = 0;
    const json_t *sketch;
    json_array_foreach(sketches, index, sketch) {
        merged.start = MIN(merged.start, number_at(sketch, "start_unix_ns"));
        lanes += MIN(merged.lanes_each, json_array_size(json_object_get(sketch, "lanes")));
    }
    json_array_foreach(sketches, index, sketch) {
        merged.span = MAX(merged.span, delay_of(&merged, sketch) + number_at(sketch, "span_ns"));
    }
    merged.buckets = slices_buckets(lanes);
    return merged;
}

// For each of a sketch's subjects, the merged one. Those of earlier releases have no nests.
static GArray *renumber(struct subjects *subjects, const json_t *sketch)
{
    const json_t *names = json_object_get(sketch, "subjects"),
                 *nests = json_object_get(sketch, "nests");
    GArray *numbers = g_array_new(false, true, sizeof(uint32_t));
    g_array_set_size(numbers, (guint)MIN(SUBJECT_LIMIT, FIRST_NEST + json_array_size(nests)));
    uint32_t *merged = &g_array_index(numbers, uint32_t, 0);
    for (size_t i = 0; i < MIN(FIRST_NEST, json_array_size(names)); i++)
        merged[i] = subjects_number(subjects, string_of(json_array_get(names, i)));
    for (size_t i = FIRST_NEST; i < numbers->len; i++) {
        const json_t *nest = json_array_get(nests, i - FIRST_NEST);
        uint64_t name = number_of(json_array_get(nest, 0)),
                 outer = number_of(json_array_get(nest, 1));
        if (name < FIRST_NEST && outer < i)
            merged[i] = subjects_nest(subjects, merged[name], merged[outer]);
    }
    return numbers;
}

static void free_row(void *row)
{
    slices_free(row);
    g_free(row);
}

static void add_lane(struct merged *merged, const json_t *sketch, size_t index,
                     const struct slices *slices)
{
    const json_t *lane = json_array_get(json_object_get(sketch, "lanes"), index);
    json_array_append_new(merged->lanes,
                          json_pack("{ss ss so}", "process", string_at(sketch, "process"), "name",
                                    string_at(lane, "name"), "slices", slices_pack(slices)));
}

// The devices' rows come first, and leave the threads half of the room at least.
static void add_lanes(struct merged *merged, const json_t *sketch)
{
    g_autoptr(GArray) numbers = renumber(&merged->subjects, sketch);
    const json_t *lanes = json_object_get(sketch, "lanes");
    g_autoptr(GPtrArray) devices = g_ptr_array_new_with_free_func(free_row);
    g_autoptr(GPtrArray) threads = g_ptr_array_new_with_free_func(free_row);
    for (size_t i = 0; i < json_array_size(lanes); i++) {
        const json_t *lane = json_array_get(lanes, i);
        struct slices slices = slices_new((double)merged->span, merged->buckets);
        slices_unpack(&slices, string_at(lane, "slices"), (double)delay_of(merged, sketch),
                      numbers);
        bool is_device = g_str_has_prefix(string_at(lane, "name"), "device");
        g_ptr_array_add(is_device ? devices : threads, g_memdup2(&slices, sizeof slices));
    }
    size_t room = merged->lanes_each;
    size_t shown = MIN(devices->len, room - MIN(threads->len, room / 2));
    for (size_t i = 0; i < shown; i++)
        add_lane(merged, sketch, i, devices->pdata[i]);
    g_autoptr(GArray) chosen = slices_choose(threads, room - shown);
    for (guint i = 0; i < chosen->len; i++) {
        guint row = g_array_index(chosen, guint, i);
        add_lane(merged, sketch, devices->len + row, threads->pdata[row]);
    }
}

json_t *sketches_merge(const json_t *sketches)
{
    struct merged merged = plan(sketches);
    json_t *excerpts = json_object(), *stacks = json_object(), *sketch;
    size_t index;
    json_array_foreach(sketches, index, sketch) {
        add_lanes(&merged, sketch);
        json_object_update_missing(excerpts, json_object_get(sketch, "excerpts"));
        stacks_add(stacks, json_object_get(sketch, "stacks"));
    }
    json_t *described =
        json_pack("{so so so so so}", "processes", number(json_array_size(sketches)), "span_ns",
                  number(merged.span), "lanes", merged.lanes, "excerpts", excerpts, "stacks",
                  stacks_limit(stacks));
    subjects_finish(&merged.subjects, described);
    return described;
}
