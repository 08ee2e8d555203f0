#include "measures.h"

#include "values.h"

#include <math.h>

static void add_counts(json_t *object, const struct counts *counts, const struct totals *totals,
                       uint64_t ns)
{
    json_t *all = json_object(), *wait = json_object(), *figures = json_object();
    for (unsigned i = 0; i < counts->count; i++) {
        set(all, counts->names[i], number(totals->all[i]));
        set(wait, counts->names[i], number(totals->wait[i]));
    }
    struct derived derived[MOST_DERIVED];
    for (unsigned i = 0, count = counts_derive(counts, totals, ns, derived); i < count; i++)
        if (!isnan(derived[i].value))
            set(figures, derived[i].key, json_real(derived[i].value));
    set(object, "counters", all);
    set(object, "wait_counters", wait);
    set(object, "derived", figures);
}

static json_t *describe_place(const struct place *place)
{
    return json_pack("{so so so}", "function", text(place->function), "file", text(place->file),
                     "line", number(place->line));
}

static json_t *describe_path(const struct call_path *path)
{
    json_t *frames = json_array();
    for (guint i = 0; i < path->steps->len; i++) {
        const struct path_step *step = &g_array_index(path->steps, struct path_step, i);
        json_t *frame = describe_place(step->place);
        if (step->kind != KIND_NONE)
            set(frame, "construct", text(kinds[step->kind].construct));
        if (step->place->name)
            set(frame, "name", text(step->place->name));
        json_array_append_new(frames, frame);
    }
    return json_pack("{so so so so so}", "path", text(path->text), "count", number(path->count),
                     "time_ns", number(path->time_ns), "wait_ns", number(path->wait_ns), "frames",
                     frames);
}

static void add_to_construct(json_t *row, const struct profile *profile,
                             const struct construct *construct)
{
    const struct totals *totals = counts_of(&profile->counts, construct);
    if (totals)
        add_counts(row, &profile->counts, totals, construct_longest_share(construct));
    const GPtrArray *paths = g_hash_table_lookup(profile->call_tree.by_construct, construct);
    if (paths)
        set(row, "call_paths", json_array());
    for (guint i = 0; paths && i < paths->len; i++)
        json_array_append_new(json_object_get(row, "call_paths"), describe_path(paths->pdata[i]));
}

static json_t *describe_spot(const struct hot_spot *spot)
{
    g_autofree char *construct = spot->construct ? construct_label(spot->construct) : NULL;
    json_t *row = describe_place(spot->place);
    set(row, "module", text(spot->place->module));
    set(row, "construct", text(construct ? construct : ""));
    set(row, "state", text(sample_state_names[spot->state]));
    set(row, "time_ns", number(spot->ns));
    set(row, "idle_charged_ns", number(spot->charged_ns));
    return row;
}

void measures_json_add(json_t *root, const struct profile *profile)
{
    const struct counts *counts = &profile->counts;
    for (guint i = 0; i < profile->constructs.rows->len; i++)
        add_to_construct(json_array_get(json_object_get(root, "constructs"), i), profile,
                         profile->constructs.rows->pdata[i]);
    for (size_t i = 0; counts->count && i < profile->run->thread_count; i++)
        if (counts->threads[i].is_counted)
            add_counts(json_array_get(json_object_get(root, "thread_times"), i), counts,
                       &counts->threads[i], profile->wall_ns);
    if (counts->count)
        add_counts(root, counts, &counts->whole, profile->wall_ns);
    if (profile->hot_spots->len)
        set(root, "samples", json_array());
    for (guint i = 0; i < profile->hot_spots->len; i++)
        json_array_append_new(
            json_object_get(root, "samples"),
            describe_spot(&g_array_index(profile->hot_spots, struct hot_spot, i)));
}
