#include "html/sketch.h"

#include "folded.h"
#include "html/device_lanes.h"
#include "html/excerpts.h"
#include "html/nests.h"
#include "html/stacks.h"
#include "html/subjects.h"
#include "support/files.h"
#include "terminal/page.h"
#include "json/values.h"

#define SKETCH_FILE "sketch.json"

enum {
    WIDEST_PLACE = 64,
    MOST_SAMPLED_LANES = 4 * MOST_LANES,
};

// Its slices' subjects are its nests.
struct lane {
    struct sampler sampler;
    struct timebase timebase;
    struct slices slices;
    struct table nests;
    struct device_lanes *devices;
    // At the end of the last sample. From the last slice up to there, the thread seemed idle.
    uint64_t seen, spent[ACTIVITY_COUNT];
};

struct sketch {
    const struct run *run;
    struct sampler **samplers; // as the run's threads, each the start of its lane
    size_t lane_count;         // that are sampled; the others only tell of devices
    struct device_lanes *devices;
};

static void add_until(struct lane *lane, uint64_t time, enum activity activity, uint32_t subject)
{
    slices_add_pure(&lane->slices, (double)moment_ns(&lane->timebase, time), activity, subject);
}

static uint64_t busy_since_sample(const struct lane *lane, const struct progress *thread)
{
    uint64_t ticks = 0;
    for (int activity = ACTIVITY_USEFUL; activity < ACTIVITY_COUNT; activity++)
        ticks += thread->spent[activity] - lane->spent[activity];
    return ticks;
}

// Only once a worker has begun is the end of its idle time known to have been its wake-up.
static void settle_idle(struct lane *lane, const struct progress *thread)
{
    uint64_t busy = busy_since_sample(lane, thread);
    uint64_t wake_up = MIN(busy - MIN(busy, thread->now - lane->seen), lane->seen);
    add_until(lane, lane->seen - wake_up, ACTIVITY_IDLE, 0);
    add_until(lane, lane->seen, ACTIVITY_RUNTIME, 0);
}

// What happened between two samples is known only by the thread's totals.
static void add_unseen(struct lane *lane, const struct progress *thread)
{
    settle_idle(lane, thread);
    const GArray *list = lane->slices.list;
    uint32_t subject = list->len ? g_array_index(list, struct slice, list->len - 1).subject : 0;
    struct slice slice = {.end = (double)moment_ns(&lane->timebase, thread->now),
                          .subject = subject,
                          .is_mixed = true};
    double left = slice.end - slices_end(&lane->slices);
    // The runtime comes last, as some of its total may have gone to the wake-up.
    static const enum activity order[] = {ACTIVITY_USEFUL, ACTIVITY_WAIT, ACTIVITY_LOCK,
                                          ACTIVITY_TOOL, ACTIVITY_RUNTIME};
    for (size_t i = 0; left > 0 && i < G_N_ELEMENTS(order); i++) {
        enum activity activity = order[i];
        uint64_t ticks = thread->spent[activity] - lane->spent[activity];
        left -= slice.spent[activity] = MIN(left, (double)duration_ns(&lane->timebase, ticks));
    }
    slice.spent[ACTIVITY_IDLE] = left;
    slices_add(&lane->slices, slice);
}

// The main thread ran the program's serial code before the runtime started.
static void begin_lane(struct lane *lane, const struct progress *thread)
{
    lane->seen = thread->begin;
    if (thread->is_main)
        add_until(lane, lane->seen, ACTIVITY_USEFUL, 0);
}

static void take_sample(struct sampler *sampler, const struct replay *replay, uint64_t time,
                        unsigned activity)
{
    struct lane *lane = (struct lane *)sampler;
    const struct progress *thread = &replay->is;
    if (time <= thread->now)
        return;
    if (!lane->seen)
        begin_lane(lane, thread);
    if (activity != ACTIVITY_IDLE || busy_since_sample(lane, thread))
        add_unseen(lane, thread);
    if (activity != ACTIVITY_IDLE)
        add_until(lane, time, activity, nests_current(&lane->nests, replay));
    lane->seen = time;
    memcpy(lane->spent, thread->spent, sizeof lane->spent);
    lane->spent[activity] += time - thread->now;
    sampler->next = time + ticks_in(&lane->timebase, (uint32_t)MIN(lane->slices.resolution, 4e9));
}

static void take_device_work(struct sampler *sampler, const struct device_work *work)
{
    device_lanes_add(((struct lane *)sampler)->devices, work);
}

struct sketch *sketch_begin(const struct run *run)
{
    struct sketch sketch = {.run = run,
                            .samplers = g_new0(struct sampler *, run->thread_count),
                            .lane_count =
                                run->join ? MIN(run->thread_count, MOST_SAMPLED_LANES) : 0,
                            .devices = device_lanes_new(run)};
    double span = (double)moment_ns(&run->timebase, run->timeline_end);
    for (size_t i = 0; i < run->thread_count; i++) {
        struct lane lane = {
            .sampler = {i < sketch.lane_count ? 0 : UINT64_MAX, take_sample, take_device_work},
            .devices = sketch.devices,
            .timebase = run->timebase,
            .nests = nests_new(),
            .slices = slices_new(span, slices_buckets(MIN(sketch.lane_count, MOST_LANES)))};
        sketch.samplers[i] = g_memdup2(&lane, sizeof lane);
    }
    return g_memdup2(&sketch, sizeof sketch);
}

struct sampler *const *sketch_samplers(const struct sketch *sketch)
{
    return sketch->samplers;
}

// The time since the last sample, and the main thread's serial code after the runtime has ended.
static void complete_lane(struct lane *lane, const struct run *run, size_t index)
{
    const struct thread_run *thread = &run->threads[index];
    if (run->is_summed || !thread->is_whole) {
        add_until(lane, lane->seen, ACTIVITY_IDLE, 0);
        return;
    }
    add_unseen(lane, &thread->replay->is);
    if (!thread->replay->is.is_main)
        return;
    slices_add_pure(&lane->slices, slices_end(&lane->slices) + (double)run_shutdown_ns(run, index),
                    ACTIVITY_RUNTIME, 0);
    slices_add_pure(&lane->slices, lane->slices.span, ACTIVITY_USEFUL, 0);
}

struct namer {
    const struct profile *profile;
    struct subjects subjects;
    GHashTable *by_key; // a subject's number + 1
    json_t *lanes;
};

static uint32_t name_row(struct namer *namer, uint32_t key)
{
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(namer->by_key, GUINT_TO_POINTER(key)));
    const char *kind = kinds[row_kind(key)].construct;
    if (kind && !known) {
        const struct construct *construct = constructs_find(&namer->profile->constructs, key);
        const struct place *where = lines_at(namer->profile->lines, row_site(key));
        g_autofree char *label = place_title(where, row_kind(key) == KIND_USER ? where->name : NULL,
                                             construct && construct->has_namesake);
        g_autofree char *place = page_shorten(label, WIDEST_PLACE);
        g_autofree char *name = g_strjoin(" ", kind, place, NULL);
        known = subjects_number(&namer->subjects, name) + 1;
        g_hash_table_insert(namer->by_key, GUINT_TO_POINTER(key), GUINT_TO_POINTER(known));
    }
    return known ? known - 1 : 0;
}

static void add_lane(struct namer *namer, const struct slices *slices, const char *name)
{
    json_array_append_new(namer->lanes,
                          json_pack("{so so}", "name", text(name), "slices", slices_pack(slices)));
}

// Its slices' subjects are row keys.
static void add_device_lane(void *namer, struct slices *slices, const char *name)
{
    for (guint i = 0; i < slices->list->len; i++) {
        struct slice *slice = &g_array_index(slices->list, struct slice, i);
        slice->subject = name_row(namer, slice->subject);
    }
    add_lane(namer, slices, name);
}

// `known` has each nest's subject + 1.
static uint32_t name_nest(struct namer *namer, const struct table *nests, uint32_t *known,
                          uint32_t number)
{
    if (number && !known[number]) {
        struct nest nest = nests_at(nests, number);
        uint32_t outer = name_nest(namer, nests, known, nest.outer);
        known[number] = subjects_nest(&namer->subjects, name_row(namer, nest.row_key), outer) + 1;
    }
    return number ? known[number] - 1 : 0;
}

static void add_thread(struct namer *namer, struct lane *lane, size_t index)
{
    g_autofree char *name = run_thread_name(namer->profile->run, index);
    g_autofree uint32_t *known = g_new0(uint32_t, lane->nests.count);
    for (guint i = 0; i < lane->slices.list->len; i++) {
        struct slice *slice = &g_array_index(lane->slices.list, struct slice, i);
        slice->subject = name_nest(namer, &lane->nests, known, slice->subject);
    }
    add_lane(namer, &lane->slices, name);
}

static void add_threads(struct namer *namer, const struct sketch *sketch)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    for (size_t i = 0; i < sketch->lane_count; i++) {
        struct lane *lane = (struct lane *)sketch->samplers[i];
        complete_lane(lane, sketch->run, i);
        g_ptr_array_add(rows, &lane->slices);
    }
    g_autoptr(GArray) chosen = slices_choose(rows, MOST_LANES);
    for (guint i = 0; i < chosen->len; i++) {
        guint index = g_array_index(chosen, guint, i);
        add_thread(namer, (struct lane *)sketch->samplers[index], index);
    }
}

json_t *sketch_load(const char *folder)
{
    return file_load_json(folder, SKETCH_FILE);
}

// A folder that can't take it loses nothing that this report needs.
static void store(const json_t *described, const char *folder)
{
    g_autofree char *path = g_build_filename(folder, SKETCH_FILE, NULL);
    g_autofree char *dump = json_dumps(described, JSON_COMPACT);
    file_replace(path, dump, strlen(dump), NULL);
}

json_t *sketch_finish(struct sketch *sketch, const struct profile *profile, bool is_for_job)
{
    const char *folder = profile->recording->folders.stored;
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
    struct namer namer = {profile, subjects_new(), by_key, json_array()};
    json_t *described = json_object(), *earlier = sketch_load(folder);
    device_lanes_finish(sketch->devices, add_device_lane, &namer);
    add_threads(&namer, sketch);
    set(described, "is_final", json_boolean(recording_has_ended(profile->recording)));
    set(described, "start_unix_ns", number(run_start_unix_ns(sketch->run)));
    set(described, "span_ns", number(profile_timeline_ns(profile)));
    subjects_finish(&namer.subjects, described);
    set(described, "lanes", namer.lanes);
    set(described, "excerpts", excerpts_of(profile, json_object_get(earlier, "excerpts")));
    g_autofree char *folded = profile->call_tree.paths->len ? folded_text(profile) : g_strdup("");
    set(described, "stacks", stacks_limit(stacks_parse(folded)));
    // A process's own page needs only the excerpts kept, and the lanes are slow to write.
    json_t *excerpts = json_pack("{sO}", "excerpts", json_object_get(described, "excerpts"));
    store(is_for_job ? described : excerpts, folder);
    json_decref(excerpts);
    json_decref(earlier);
    return described;
}

void sketch_free(struct sketch *sketch)
{
    for (size_t i = 0; i < sketch->run->thread_count; i++) {
        g_autofree struct lane *lane = (struct lane *)sketch->samplers[i];
        slices_free(&lane->slices);
        table_free(&lane->nests);
    }
    device_lanes_free(sketch->devices);
    g_free(sketch->samplers);
    g_free(sketch);
}
