#include "summary_devices.h"

#include "support/order.h"
#include "support/text.h"

enum {
    MOST_DEVICES = 4,
    WIDEST_TYPE = 13,
};

static char *describe_flow(const struct flow *flow)
{
    double rate = flow_bytes_per_second(flow);
    if (rate < 1)
        return g_strdup(format_bytes(flow->bytes).text);
    return g_strdup_printf("%s, %s/s", format_bytes(flow->bytes).text,
                           format_bytes((uint64_t)MIN(rate, 0x1p62)).text);
}

static void add_device(struct grid *grid, const struct device_summary *device, uint64_t wall_ns)
{
    const struct traffic *traffic = &device->traffic;
    g_autofree char *type = page_shorten(device->type, WIDEST_TYPE);
    g_autofree char *name = g_strdup_printf("  %u %s", device->number, type);
    g_autofree char *to = describe_flow(&traffic->flows[FLOW_TO]);
    g_autofree char *from = describe_flow(&traffic->flows[FLOW_FROM]);
    grid_add_row(grid, name, format_duration(device->busy_ns).text,
                 format_duration(wall_ns - device->busy_ns).text,
                 format_count(traffic->flows[FLOW_KERNEL].count).text, to, from,
                 traffic->most_memory ? format_bytes(traffic->most_memory).text : "");
}

void summary_add_devices(struct page *page, const struct profile *profile)
{
    struct grid *grid = grid_new("lrrrrrr");
    unsigned used = 0;
    grid_add_row(grid, "Device", "Busy", "Idle", "Kernels", "Copied to", "Copied from", "Memory");
    FOR_EACH_NODE(node, profile->offload.devices)
        if (device_is_used(g_tree_node_value(node)) && ++used <= MOST_DEVICES)
            add_device(grid, g_tree_node_value(node), profile->wall_ns);
    if (!used) {
        grid_free(grid);
        return;
    }
    page_end_line(page);
    page_add_grid(page, grid);
    if (used > MOST_DEVICES) {
        page_add(page, STYLE_FAINT, "  and %u more", used - MOST_DEVICES);
        page_end_line(page);
    }
}
