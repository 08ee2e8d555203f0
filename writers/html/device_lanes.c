#include "html/device_lanes.h"

#include "analysis/offload.h"
#include "support/order.h"

enum {
    MOST_DEVICE_LANES = 16,
    BUCKETS = 2048, // also how many operations are kept as they are
};

struct operation {
    double begin, end;
    uint32_t key;
};

struct bucket {
    double busy;
    uint32_t key;
};

struct device_lane {
    uint32_t device;
    bool has_kernels;
    GArray *operations;
    struct bucket *buckets; // in their place, once they were too many
};

struct device_lanes {
    const struct run *run;
    double span;
    GMutex lock;
    struct device_lane list[MOST_DEVICE_LANES];
    size_t count;
};

struct device_lanes *device_lanes_new(const struct run *run)
{
    struct device_lanes *lanes = g_new0(struct device_lanes, 1);
    lanes->run = run;
    lanes->span = (double)MAX(1, moment_ns(&run->timebase, run->timeline_end));
    g_mutex_init(&lanes->lock);
    return lanes;
}

static struct device_lane *lane_for(struct device_lanes *lanes, uint32_t device, bool has_kernels)
{
    for (size_t i = 0; i < lanes->count; i++)
        if (lanes->list[i].device == device && lanes->list[i].has_kernels == has_kernels)
            return &lanes->list[i];
    if (lanes->count == MOST_DEVICE_LANES)
        return NULL;
    lanes->list[lanes->count] = (struct device_lane){
        device, has_kernels, g_array_new(false, false, sizeof(struct operation)), NULL};
    return &lanes->list[lanes->count++];
}

static void spread(struct device_lane *lane, struct operation operation, double width)
{
    for (size_t i = (size_t)(operation.begin / width);
         i < BUCKETS && (double)i * width < operation.end; i++) {
        lane->buckets[i].busy +=
            MIN(operation.end, (double)(i + 1) * width) - MAX(operation.begin, (double)i * width);
        lane->buckets[i].key = operation.key;
    }
}

static void add_operation(struct device_lane *lane, struct operation operation, double width)
{
    if (lane->operations->len < BUCKETS) {
        g_array_append_val(lane->operations, operation);
        return;
    }
    if (!lane->buckets) {
        lane->buckets = g_new0(struct bucket, BUCKETS);
        for (guint i = 0; i < lane->operations->len; i++)
            spread(lane, g_array_index(lane->operations, struct operation, i), width);
    }
    spread(lane, operation, width);
}

void device_lanes_add(struct device_lanes *lanes, const struct device_work *work)
{
    const struct timebase *timebase = &lanes->run->timebase;
    const struct label *device = offload_device_showing(lanes->run->recording, work->key);
    if (!device)
        return;
    struct operation operation = {MIN(lanes->span, (double)moment_ns(timebase, work->begin)),
                                  (double)moment_ns(timebase, work->end), (uint32_t)work->key};
    g_mutex_lock(&lanes->lock);
    struct device_lane *lane =
        lane_for(lanes, (uint32_t)device->number, kind_is_kernel(row_kind(work->key)));
    if (lane)
        add_operation(lane, operation, lanes->span / (double)BUCKETS);
    g_mutex_unlock(&lanes->lock);
}

static int earliest_first(const void *a, const void *b)
{
    const struct operation *one = a, *other = b;
    return ASCENDING(one->begin, other->begin);
}

// The page calls a device's second activity a kernel, and its third a data operation.
static struct slices slices_of(struct device_lane *lane, double span)
{
    enum activity activity = lane->has_kernels ? ACTIVITY_USEFUL : ACTIVITY_RUNTIME;
    struct slices slices = slices_new(span, BUCKETS);
    double width = span / (double)BUCKETS;
    for (size_t i = 0; lane->buckets && i < BUCKETS; i++) {
        const struct bucket *bucket = &lane->buckets[i];
        struct slice slice = {
            .end = (double)(i + 1) * width, .subject = bucket->key, .is_mixed = bucket->key != 0};
        slice.spent[activity] = MIN(width, bucket->busy);
        slice.spent[ACTIVITY_IDLE] = width - slice.spent[activity];
        slices_add(&slices, slice);
    }
    g_array_sort(lane->operations, earliest_first);
    for (guint i = 0; !lane->buckets && i < lane->operations->len; i++) {
        const struct operation *operation = &g_array_index(lane->operations, struct operation, i);
        slices_add_pure(&slices, operation->begin, ACTIVITY_IDLE, 0);
        slices_add_pure(&slices, operation->end, activity, operation->key);
    }
    slices_add_pure(&slices, span, ACTIVITY_IDLE, 0);
    return slices;
}

static int by_device(const void *a, const void *b)
{
    const struct device_lane *one = a, *other = b;
    return one->device != other->device ? (one->device > other->device ? 1 : -1)
                                        : other->has_kernels - one->has_kernels;
}

void device_lanes_finish(struct device_lanes *lanes,
                         void (*take)(void *data, struct slices *slices, const char *name),
                         void *data)
{
    qsort(lanes->list, lanes->count, sizeof *lanes->list, by_device);
    for (struct device_lane *lane = lanes->list; lane < lanes->list + lanes->count; lane++) {
        g_autofree char *name =
            g_strdup_printf("device %u %s", lane->device, lane->has_kernels ? "kernels" : "data");
        struct slices slices = slices_of(lane, lanes->span);
        take(data, &slices, name);
        slices_free(&slices);
    }
}

void device_lanes_free(struct device_lanes *lanes)
{
    for (struct device_lane *lane = lanes->list; lane < lanes->list + lanes->count; lane++) {
        g_array_unref(lane->operations);
        g_free(lane->buckets);
    }
    g_mutex_clear(&lanes->lock);
    g_free(lanes);
}
