#include "analysis/findings/data_movement.h"

#include "analysis/variables.h"
#include "support/order.h"
#include "support/text.h"

static const struct pattern {
    const char *kind;
    const char *what;           // happens to the variable
    const char *before, *after; // its name, in the advice
    const char *for_routine;    // the advice where no construct is the cause
    enum flow_type flow;
} patterns[] = {
    // In the order of the kinds from KIND_SENT_AGAIN on.
    {"duplicate_transfer", "is sent again unchanged",
     "send it once, with target data map(to: ", ")", "copy it once", FLOW_TO},
    {"round_trip", "comes back unchanged", "try map(to: ", "), and no copy back",
     "leave this copy out", FLOW_FROM},
    {"round_trip", "is sent back as it came", "keep it there, with target data map(tofrom: ", ")",
     "leave it on the device", FLOW_TO},
    {"repeated_allocation", "is allocated again",
     "allocate it once, with target enter data map(alloc: ", ")", "allocate it once", FLOW_ALLOC},
    {"unused_allocation", "is allocated for no target region", "drop map(", ") here",
     "leave this allocation out", FLOW_ALLOC},
    {"unused_transfer", "is overwritten before any use", "try map(alloc: ", "), or drop the update",
     "leave this copy out", FLOW_TO},
    {"unused_transfer", "is sent for no target region", "drop to(", ") here", "leave this copy out",
     FLOW_TO},
};
_Static_assert(G_N_ELEMENTS(patterns) == KIND_SENT_IN_VAIN - KIND_SENT_AGAIN + 1, "one for each");

// One kind of finding, for one variable at one line.
struct waste {
    const struct pattern *pattern; // the one with the most bytes
    uint64_t pattern_bytes;
    const struct place *place;
    char *variable, *full_name;
    uint64_t count, bytes;
    double ns;
    const struct construct *construct; // NULL for a routine
    bool is_sampled;
};

static void waste_free(void *data)
{
    struct waste *waste = data;
    g_free(waste->variable);
    g_free(waste->full_name);
    g_free(waste);
}

struct collector {
    const struct profile *profile;
    GHashTable *misled; // the sites where samples have missed a change
    GTree *wastes;
};

static double mean_kernel_ns(const struct profile *profile, unsigned site)
{
    const struct construct_traffic *construct =
        g_hash_table_lookup(profile->offload.constructs,
                            offload_construct_at(profile->recording, &profile->constructs, site));
    const struct flow *kernels = construct ? &construct->traffic.flows[FLOW_KERNEL] : NULL;
    return kernels && kernels->count ? (double)kernels->ns / (double)kernels->count : 0;
}

// A copy that the device has timed took that long, however soon the host's call returned.
static double avoidable_ns(const struct profile *profile, const struct row *row,
                           enum flow_type type)
{
    double on_host = (double)duration_ns(&profile->run->timebase, row->time);
    const struct label *label =
        recording_label(profile->recording, row_site(row->key), LABEL_DEVICE);
    const struct device_summary *device =
        label ? g_tree_lookup(profile->offload.devices, GUINT_TO_POINTER((uint32_t)label->number))
              : NULL;
    const struct flow *flow = device ? &device->traffic.flows[type] : NULL;
    if (!flow || !flow->device_bytes)
        return on_host;
    // The call that copies back may first have waited for the kernel.
    if (type == FLOW_FROM)
        on_host -= (double)row->count * mean_kernel_ns(profile, row_site(row->key));
    return MAX(on_host, (double)row->amount * (double)flow->device_ns / (double)flow->device_bytes);
}

static struct waste *waste_for(struct collector *collector, const char *kind, unsigned site)
{
    const struct profile *profile = collector->profile;
    const struct place *place = lines_at(profile->lines, site);
    g_autofree char *full_name = variable_full_name(profile->recording, profile->lines, site);
    g_autofree char *key =
        g_strdup_printf("%s\n%u\n%s\n%s\n%s", place->file, place->line,
                        place->line ? "" : place->function, kind, full_name ? full_name : "");
    struct waste *waste = g_tree_lookup(collector->wastes, key);
    if (!waste) {
        struct variable_name name = variable_name_at(profile->recording, profile->lines, site);
        waste = g_new(struct waste, 1);
        *waste = (struct waste){
            .place = place,
            .variable = g_steal_pointer(&name.name),
            .full_name = g_steal_pointer(&full_name),
            .construct = offload_construct_at(profile->recording, &profile->constructs, site)};
        g_tree_insert(collector->wastes, g_steal_pointer(&key), waste);
        variable_name_clear(&name);
    }
    return waste;
}

static void note_misled(struct collector *collector, const struct row *row)
{
    if (row_kind(row->key) == KIND_SAMPLES_MISLED)
        g_hash_table_add(collector->misled, GUINT_TO_POINTER(row_site(row->key)));
}

static void add_verdicts(struct collector *collector, const struct row *row)
{
    size_t index = (size_t)row_kind(row->key) - KIND_SENT_AGAIN;
    const struct label *sampled =
        recording_label(collector->profile->recording, row_site(row->key), LABEL_SAMPLED);
    if (index >= G_N_ELEMENTS(patterns) ||
        (sampled && g_hash_table_contains(collector->misled, GUINT_TO_POINTER(sampled->base))))
        return;
    struct waste *waste = waste_for(collector, patterns[index].kind, row_site(row->key));
    if (row->amount >= waste->pattern_bytes) {
        waste->pattern = &patterns[index];
        waste->pattern_bytes = row->amount;
    }
    waste->count += row->count;
    waste->bytes += row->amount;
    waste->ns += avoidable_ns(collector->profile, row, patterns[index].flow);
    waste->is_sampled |= sampled != NULL;
}

static void for_each_row(struct collector *collector,
                         void (*visit)(struct collector *, const struct row *))
{
    const struct run *run = collector->profile->run;
    for (size_t thread = 0; thread < run->thread_count; thread++)
        for (uint32_t i = 0; i < run->threads[thread].replay->rows.count; i++)
            visit(collector, replay_row(run->threads[thread].replay, i));
}

static char *advise(const struct waste *waste)
{
    const struct pattern *pattern = waste->pattern;
    const char *name = waste->full_name ? waste->full_name : "...";
    if (!waste->construct)
        return g_strdup(pattern->for_routine);
    if (pattern->flow == FLOW_FROM && construct_is(waste->construct, "target_update"))
        return g_strdup_printf("drop the update from(%s) where no kernel has changed it", name);
    return g_strconcat(pattern->before, name, pattern->after, NULL);
}

static struct finding finding_of(const struct profile *profile, const struct waste *waste)
{
    const struct pattern *pattern = waste->pattern;
    g_autofree char *times = waste->count == 1
                                 ? g_strdup("")
                                 : g_strdup_printf(" %s times", format_count(waste->count).text);
    return (struct finding){
        .kind = pattern->kind,
        .place = waste->place,
        .gain_ns = (uint64_t)MIN(waste->ns, (double)profile->wall_ns),
        .is_upper_bound = true,
        .cause = g_strdup_printf("%s %s%s (%s%s)", waste->full_name ? waste->full_name : "data",
                                 pattern->what, times, format_bytes(waste->bytes).text,
                                 waste->is_sampled ? ", by samples" : ""),
        .advice = advise(waste),
        .variable = g_strdup(waste->variable),
        .bytes = waste->bytes,
        .count = waste->count};
}

void data_movement_find(const struct profile *profile, GArray *findings)
{
    g_autoptr(GHashTable) misled = g_hash_table_new(NULL, NULL);
    g_autoptr(GTree) wastes = tree_by_text(waste_free);
    struct collector collector = {profile, misled, wastes};
    for_each_row(&collector, note_misled);
    for_each_row(&collector, add_verdicts);
    FOR_EACH_NODE(node, wastes) {
        struct finding finding = finding_of(profile, g_tree_node_value(node));
        g_array_append_val(findings, finding);
    }
}
