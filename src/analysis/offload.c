#include "analysis/offload.h"

#include "analysis/variables.h"
#include "support/order.h"
#include "support/text.h"

struct gatherer {
    const struct run *run;
    const struct lines *lines;
    const struct constructs *constructs;
    struct offload offload;
    uint64_t sampled_bytes, unhashed_bytes;
};

static int by_number(const void *a, const void *b, void *unused)
{
    (void)unused;
    return ASCENDING(GPOINTER_TO_SIZE(a), GPOINTER_TO_SIZE(b));
}

static void *numbered(GTree *tree, uint32_t number, size_t size)
{
    void *value = g_tree_lookup(tree, GUINT_TO_POINTER(number));
    if (!value)
        g_tree_insert(tree, GUINT_TO_POINTER(number), value = g_malloc0(size));
    return value;
}

static void variable_free(void *data)
{
    struct variable_traffic *variable = data;
    g_free(variable->name);
    g_free(variable->map);
    g_tree_unref(variable->members);
    g_free(variable);
}

static GTree *variables_new(void)
{
    return tree_by_text(variable_free);
}

static void pointer_free(void *data)
{
    g_free(((struct device_pointer *)data)->name);
    g_free(data);
}

static void construct_traffic_free(void *data)
{
    struct construct_traffic *construct = data;
    g_tree_unref(construct->devices);
    g_tree_unref(construct->variables);
    g_tree_unref(construct->pointers);
    g_free(construct);
}

static struct construct_traffic *traffic_of(struct gatherer *gatherer, struct construct *construct)
{
    struct construct_traffic *traffic =
        g_hash_table_lookup(gatherer->offload.constructs, construct);
    if (!traffic) {
        traffic = g_new0(struct construct_traffic, 1);
        traffic->devices = g_tree_new_full(by_number, NULL, NULL, g_free);
        traffic->variables = variables_new();
        traffic->pointers = tree_by_text(pointer_free);
        g_hash_table_insert(gatherer->offload.constructs, construct, traffic);
    }
    return traffic;
}

// The construct of one of these kinds, at the site or at one that it adds labels to.
static struct construct *construct_behind(const struct recording *recording,
                                          const struct constructs *constructs, unsigned site,
                                          enum kind first, enum kind last)
{
    for (; site < recording->site_count && recording->labels[site].type != LABEL_NONE;
         site = recording->labels[site].base)
        for (enum kind kind = first; kind <= last; kind++) {
            struct construct *construct = constructs_find(constructs, row_key(kind, site));
            if (construct)
                return construct;
        }
    return NULL;
}

struct construct *offload_construct_at(const struct recording *recording,
                                       const struct constructs *constructs, unsigned site)
{
    return construct_behind(recording, constructs, site, KIND_TARGET, KIND_UPDATE);
}

// What a kind's rows count towards.
struct role {
    enum flow_type flow;
    enum kind row; // the construct that they are part of, besides the target construct
    bool is_from_device;
};

static struct role role_of(enum kind kind)
{
    static const struct role roles[KIND_COUNT] = {
        [KIND_TARGET] = {FLOW_TARGET, KIND_TARGET, false},
        [KIND_ENTER_DATA] = {FLOW_TARGET, KIND_ENTER_DATA, false},
        [KIND_EXIT_DATA] = {FLOW_TARGET, KIND_EXIT_DATA, false},
        [KIND_UPDATE] = {FLOW_TARGET, KIND_UPDATE, false},
        [KIND_TRANSFER_TO] = {FLOW_TO, KIND_TRANSFER_TO, false},
        [KIND_TRANSFER_FROM] = {FLOW_FROM, KIND_TRANSFER_FROM, false},
        [KIND_TRANSFER_PEER] = {FLOW_PEER, KIND_TRANSFER_PEER, false},
        [KIND_MEMSET] = {FLOW_MEMSET, KIND_MEMSET, false},
        [KIND_KERNEL] = {FLOW_KERNEL, KIND_KERNEL, false},
        [KIND_ALLOC] = {FLOW_ALLOC, KIND_ALLOC, false},
        [KIND_FREE] = {FLOW_FREE, KIND_FREE, false},
        [KIND_MAPPED] = {FLOW_MAPPED, KIND_MAPPED, false},
        [KIND_MEMORY_IN_USE] = {FLOW_COUNT, KIND_ALLOC, false},
        [KIND_DEVICE_COPY_TO] = {FLOW_TO, KIND_TRANSFER_TO, true},
        [KIND_DEVICE_COPY_FROM] = {FLOW_FROM, KIND_TRANSFER_FROM, true},
        [KIND_DEVICE_COPY_PEER] = {FLOW_PEER, KIND_TRANSFER_PEER, true},
        [KIND_DEVICE_MEMSET] = {FLOW_MEMSET, KIND_MEMSET, true},
        [KIND_DEVICE_KERNEL] = {FLOW_KERNEL, KIND_DEVICE_KERNEL, false},
    };
    return roles[kind];
}

static void add_row(struct traffic *traffic, const struct run *run, const struct row *row)
{
    struct role role = role_of(row_kind(row->key));
    if (role.flow == FLOW_COUNT) {
        traffic->most_memory = MAX(traffic->most_memory, row->largest_amount);
        return;
    }
    struct flow *flow = &traffic->flows[role.flow];
    flow->count += role.is_from_device ? 0 : row->count;
    *(role.is_from_device ? &flow->device_bytes : &flow->bytes) += row->amount;
    *(role.is_from_device ? &flow->device_ns : &flow->ns) += duration_ns(&run->timebase, row->time);
}

// Of several map types, a variable keeps that of its largest row.
static struct variable_traffic *add_to_variable(GTree *variables, const char *name, char **map,
                                                const struct run *run, const struct row *row)
{
    struct variable_traffic *variable = g_tree_lookup(variables, name);
    if (!variable) {
        variable = g_new(struct variable_traffic, 1);
        *variable = (struct variable_traffic){.name = g_strdup(name), .members = variables_new()};
        g_tree_insert(variables, g_strdup(name), variable);
    }
    if (*map && row->amount >= variable->map_bytes) {
        g_free(variable->map);
        variable->map = g_steal_pointer(map);
        variable->map_bytes = row->amount;
    }
    add_row(&variable->traffic, run, row);
    return variable;
}

static void add_to_construct(struct gatherer *gatherer, struct construct *construct,
                             uint32_t device, const struct row *row)
{
    const struct run *run = gatherer->run;
    struct construct_traffic *traffic = traffic_of(gatherer, construct);
    add_row(&traffic->traffic, run, row);
    add_row(numbered(traffic->devices, device, sizeof(struct traffic)), run, row);
    struct variable_name name =
        variable_name_at(run->recording, gatherer->lines, row_site(row->key));
    if (name.name) {
        struct variable_traffic *variable =
            add_to_variable(traffic->variables, name.name, &name.map, run, row);
        if (name.member)
            add_to_variable(variable->members, name.member, &name.member_map, run, row);
    }
    variable_name_clear(&name);
}

static void add_traffic(struct gatherer *gatherer, struct device_summary *device,
                        const struct row *row)
{
    const struct recording *recording = gatherer->run->recording;
    unsigned site = row_site(row->key);
    enum kind kind = role_of(row_kind(row->key)).row;
    struct construct *own = construct_behind(recording, gatherer->constructs, site, kind, kind),
                     *target = offload_construct_at(recording, gatherer->constructs, site);
    add_row(&device->traffic, gatherer->run, row);
    if (own)
        add_to_construct(gatherer, own, device->number, row);
    if (target && !kind_is_target(kind))
        add_to_construct(gatherer, target, device->number, row);
    if (target && kind == KIND_DEVICE_KERNEL)
        device->unreported_kernels -= (int64_t)row->count;
}

static void add_pointer(struct gatherer *gatherer, unsigned site)
{
    const struct recording *recording = gatherer->run->recording;
    const struct label *allocation = recording_label(recording, site, LABEL_POINTS_TO);
    struct construct *target = offload_construct_at(recording, gatherer->constructs, site);
    if (!allocation || !target)
        return;
    char *name = variable_full_name(recording, gatherer->lines, site);
    struct device_pointer pointer = {name ? name : g_strdup(""),
                                     lines_at(gatherer->lines, (uint16_t)allocation->number)};
    g_autofree char *place = place_label(pointer.allocated_at);
    g_tree_replace(traffic_of(gatherer, target)->pointers,
                   g_strconcat(pointer.name, "\n", place, NULL),
                   g_memdup2(&pointer, sizeof pointer));
}

// Constructs that the end of the run cut short were open at once, so the longest covers the rest.
static void add_busy(const struct run *run, struct device_summary *device, const struct row *row)
{
    uint64_t unfinished =
        device->reports_work ? 0 : duration_ns(&run->timebase, row->largest_amount);
    uint64_t growth = unfinished - MIN(unfinished, device->unfinished_ns);
    device->unfinished_ns += growth;
    device->busy_ns = MIN(device->busy_ns + growth + duration_ns(&run->timebase, row->time),
                          moment_ns(&run->timebase, run->end));
}

static void add_to_device(struct gatherer *gatherer, struct device_summary *device,
                          const struct row *row)
{
    switch (row_kind(row->key)) {
    case KIND_DEVICE_INITIALIZE:
        device->initialized += row->count;
        break;
    case KIND_DEVICE_FINALIZE:
        device->finalized += row->count;
        break;
    case KIND_DEVICE_LOAD:
        device->loads += row->count;
        device->loaded_bytes += row->amount;
        break;
    case KIND_DEVICE_UNLOAD:
        device->unloads += row->count;
        break;
    case KIND_BUSY:
        add_busy(gatherer->run, device, row);
        break;
    case KIND_LAUNCH:
        device->unreported_kernels += (int64_t)row->count;
        break;
    case KIND_DEVICE_POINTER:
        add_pointer(gatherer, row_site(row->key));
        break;
    default:
        if (role_of(row_kind(row->key)).row)
            add_traffic(gatherer, device, row);
    }
}

// The first name that is given to the device itself. A forked child has its parent's labels, but
// no record of the initialization.
static const char *type_of(const struct recording *recording, uint32_t number)
{
    for (size_t site = SITE_FIRST; site < recording->site_count; site++) {
        const struct label *name = &recording->labels[site],
                           *named = &recording->labels[name->base];
        if (name->type == LABEL_NAME && named->type == LABEL_DEVICE && named->base == SITE_NONE &&
            (uint32_t)named->number == number)
            return name->text;
    }
    return "";
}

static void gather(struct gatherer *gatherer, const struct row *row)
{
    enum kind kind = row_kind(row->key);
    gatherer->offload.dropped_records += kind == KIND_DROPPED ? row->amount : 0;
    gatherer->sampled_bytes += kind == KIND_SAMPLED ? row->amount : 0;
    gatherer->unhashed_bytes += kind == KIND_UNHASHED ? row->amount : 0;
    const struct label *label =
        recording_label(gatherer->run->recording, row_site(row->key), LABEL_DEVICE);
    if (!label || !row->count)
        return;
    struct device_summary *device =
        numbered(gatherer->offload.devices, (uint32_t)label->number, sizeof *device);
    device->number = (uint32_t)label->number;
    device->type = device->type ? device->type : type_of(gatherer->run->recording, device->number);
    device->reports_work |= (label->number & DEVICE_REPORTS_WORK) != 0;
    add_to_device(gatherer, device, row);
}

static void note_gaps(const struct gatherer *gatherer)
{
    const struct recording *recording = gatherer->run->recording;
    if (gatherer->offload.dropped_records)
        recording_note(recording,
                       "The devices dropped %s records, so their kernels and times fall short.",
                       format_count(gatherer->offload.dropped_records).text);
    FOR_EACH_NODE(node, gatherer->offload.devices) {
        const struct device_summary *device = g_tree_node_value(node);
        if (!device->finalized && device->unreported_kernels > 0)
            recording_note(recording,
                           "The run ended before device %u had reported %s of its kernels. Their "
                           "launches are counted, but not their time.",
                           device->number, format_count((uint64_t)device->unreported_kernels).text);
    }
    g_autofree char *left_out =
        g_strdup_printf(", and %s not compared", format_bytes(gatherer->unhashed_bytes).text);
    if (gatherer->sampled_bytes || gatherer->unhashed_bytes)
        recording_note(recording,
                       "To keep hashing under 3 %% of the run, %s of transfers were compared by "
                       "samples of their contents%s.",
                       format_bytes(gatherer->sampled_bytes).text,
                       gatherer->unhashed_bytes ? left_out : "");
}

struct offload offload_of(const struct run *run, const struct lines *lines,
                          const struct constructs *constructs)
{
    struct gatherer gatherer = {.run = run, .lines = lines, .constructs = constructs};
    gatherer.offload.devices = g_tree_new_full(by_number, NULL, NULL, g_free);
    gatherer.offload.constructs = g_hash_table_new_full(NULL, NULL, NULL, construct_traffic_free);
    for (size_t thread = 0; thread < run->thread_count; thread++)
        for (uint32_t i = 0; i < run->threads[thread].replay->rows.count; i++)
            gather(&gatherer, replay_row(run->threads[thread].replay, i));
    note_gaps(&gatherer);
    return gatherer.offload;
}

void offload_free(struct offload *offload)
{
    g_tree_unref(offload->devices);
    g_hash_table_unref(offload->constructs);
}

uint64_t traffic_bytes(const struct traffic *traffic)
{
    return traffic->flows[FLOW_TO].bytes + traffic->flows[FLOW_FROM].bytes +
           traffic->flows[FLOW_PEER].bytes;
}

double flow_bytes_per_second(const struct flow *flow)
{
    const double ns_per_second = 1e9;
    if (flow->device_ns)
        return (double)flow->device_bytes / (double)flow->device_ns * ns_per_second;
    return flow->ns ? (double)flow->bytes / (double)flow->ns * ns_per_second : 0;
}

const struct label *offload_device_showing(const struct recording *recording, uint64_t key)
{
    const struct label *device = recording_label(recording, row_site(key), LABEL_DEVICE);
    return device && device->number & DEVICE_REPORTS_WORK && row_kind(key) < KIND_DEVICE_COPY_TO
               ? NULL
               : device;
}
