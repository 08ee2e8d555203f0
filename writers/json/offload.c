#include "offload.h"

#include "support/order.h"
#include "values.h"

static json_t *describe_flow(const struct flow *flow, enum flow_type type)
{
    json_t *described =
        json_pack("{so so}", "count", number(flow->count), "time_ns", number(flow->ns));
    if (type != FLOW_KERNEL && type != FLOW_TARGET)
        set(described, "bytes", number(flow->bytes));
    if (type <= FLOW_MEMSET)
        set(described, "bytes_per_second", json_real(flow_bytes_per_second(flow)));
    if (flow->device_ns) {
        set(described, "device_bytes", number(flow->device_bytes));
        set(described, "device_time_ns", number(flow->device_ns));
    }
    return described;
}

// `bytes` is what was copied; for an operation that copies nothing, its own size.
static void add_traffic(json_t *object, const struct traffic *traffic, enum flow_type own)
{
    static const char *const keys[FLOW_COUNT] = {
        [FLOW_TO] = "to_device",   [FLOW_FROM] = "from_device", [FLOW_PEER] = "between_devices",
        [FLOW_MEMSET] = "memsets", [FLOW_KERNEL] = "kernels",   [FLOW_ALLOC] = "allocations",
        [FLOW_FREE] = "frees",     [FLOW_TARGET] = "targets",   [FLOW_MAPPED] = "mapped_items"};
    set(object, "bytes",
        number(own < FLOW_COUNT ? traffic->flows[own].bytes : traffic_bytes(traffic)));
    for (enum flow_type type = 0; type < FLOW_COUNT; type++)
        if (traffic->flows[type].count || traffic->flows[type].device_ns)
            set(object, keys[type], describe_flow(&traffic->flows[type], type));
    if (traffic->most_memory)
        set(object, "max_memory_bytes", number(traffic->most_memory));
}

static json_t *describe_variables(GTree *variables, enum flow_type own)
{
    json_t *list = json_array();
    FOR_EACH_NODE(node, variables) {
        const struct variable_traffic *variable = g_tree_node_value(node);
        json_t *entry = json_pack("{so}", "name", text(variable->name));
        if (variable->map)
            set(entry, "map", text(variable->map));
        add_traffic(entry, &variable->traffic, own);
        if (g_tree_nnodes(variable->members))
            set(entry, "members", describe_variables(variable->members, own));
        json_array_append_new(list, entry);
    }
    return list;
}

static json_t *describe_pointers(GTree *pointers)
{
    json_t *list = json_array();
    FOR_EACH_NODE(node, pointers) {
        const struct device_pointer *pointer = g_tree_node_value(node);
        json_t *entry = located("alloc", pointer->allocated_at);
        set(entry, "name", text(pointer->name));
        json_array_append_new(list, entry);
    }
    return list;
}

void offload_json_add_traffic(json_t *row, const struct profile *profile,
                              const struct construct *construct)
{
    const struct construct_traffic *traffic =
        g_hash_table_lookup(profile->offload.constructs, construct);
    if (!traffic)
        return;
    enum flow_type own = construct_is(construct, "alloc")    ? FLOW_ALLOC
                         : construct_is(construct, "free")   ? FLOW_FREE
                         : construct_is(construct, "memset") ? FLOW_MEMSET
                                                             : FLOW_COUNT;
    json_t *devices = json_array();
    FOR_EACH_NODE(node, traffic->devices) {
        json_t *device =
            json_pack("{so}", "device", number(GPOINTER_TO_UINT(g_tree_node_key(node))));
        add_traffic(device, g_tree_node_value(node), own);
        json_array_append_new(devices, device);
    }
    add_traffic(row, &traffic->traffic, own);
    set(row, "devices", devices);
    set(row, "variables", describe_variables(traffic->variables, own));
    if (g_tree_nnodes(traffic->pointers))
        set(row, "device_pointers", describe_pointers(traffic->pointers));
}

void offload_json_add_devices(json_t *root, const struct profile *profile)
{
    json_t *devices = json_array();
    FOR_EACH_NODE(node, profile->offload.devices) {
        const struct device_summary *device = g_tree_node_value(node);
        json_t *entry =
            json_pack("{so so ss}", "device", number(device->number), "type", text(device->type),
                      "timed_by", device->reports_work ? "device" : "host");
        set(entry, "busy_ns", number(device->busy_ns));
        set(entry, "idle_ns", number(profile->wall_ns - device->busy_ns));
        add_traffic(entry, &device->traffic, FLOW_COUNT);
        set(entry, "initialized", number(device->initialized));
        set(entry, "finalized", number(device->finalized));
        set(entry, "images_loaded", number(device->loads));
        set(entry, "images_unloaded", number(device->unloads));
        set(entry, "image_bytes", number(device->loaded_bytes));
        json_array_append_new(devices, entry);
    }
    set(root, "devices", devices);
    set(root, "dropped_device_records", number(profile->offload.dropped_records));
}
