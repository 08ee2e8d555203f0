#include "otf2/devices.h"

enum {
    LANE_BITS = 12,
    MOST_DRAWN_LANES = 256, // for each thread; each holds a buffer and a descriptor
};
#define FIRST_LANE_ID (UINT64_C(1) << 31)

static guint index_of(const GArray *numbers, uint32_t number)
{
    guint i = 0;
    while (i < numbers->len && g_array_index(numbers, uint32_t, i) != number)
        i++;
    return i;
}

GArray *lanes_find_peers(const struct recording *recording)
{
    GArray *peers = g_array_new(false, false, sizeof(uint32_t));
    for (size_t site = 0; site < recording->site_count && peers->len < MOST_DRAWN_LANES; site++) {
        uint32_t device = (uint32_t)recording->labels[site].number;
        if (recording->labels[site].type == LABEL_PEER && index_of(peers, device) == peers->len)
            g_array_append_val(peers, device);
    }
    return peers;
}

static struct lane *add_lane(const struct trace *trace, size_t thread, uint32_t device,
                             const struct label *stream)
{
    struct location *location = &trace->locations[thread];
    location->lanes = g_renew(struct lane, location->lanes, location->lane_count + 1);
    OTF2_LocationRef id = FIRST_LANE_ID | thread << LANE_BITS | location->lane_count;
    location->lanes[location->lane_count] =
        (struct lane){.id = id,
                      .writer = OTF2_Archive_GetEvtWriter(trace->archive, id),
                      .device = device,
                      .stream = stream};
    return &location->lanes[location->lane_count++];
}

// When no more can be added, it gives one that is not free yet.
static struct lane *lane_for(const struct trace *trace, size_t thread, uint32_t device,
                             const struct label *stream, OTF2_TimeStamp begin)
{
    const struct location *location = &trace->locations[thread];
    struct lane *nearest = location->lanes;
    for (uint32_t i = 0; i < location->lane_count; i++) {
        struct lane *lane = &location->lanes[i];
        if (lane->device != device)
            continue;
        nearest = lane;
        if (lane->free_from <= begin && !lane->stream == !stream &&
            (!stream || lane->stream->number == stream->number))
            return lane;
    }
    return location->lane_count < MOST_DRAWN_LANES ? add_lane(trace, thread, device, stream)
                                                   : nearest;
}

static void draw_transfer(const struct trace *trace, struct lane *lane,
                          const struct device_work *work, OTF2_TimeStamp begin, OTF2_TimeStamp end)
{
    enum kind kind = row_kind(work->key);
    const struct label *peer =
        recording_label(trace->run->recording, row_site(work->key), LABEL_PEER);
    guint peer_index = peer ? index_of(trace->peers, (uint32_t)peer->number) : trace->peers->len;
    uint32_t remote = peer_index < trace->peers->len ? 1 + peer_index : 0;
    if (kind == KIND_TRANSFER_TO || kind == KIND_DEVICE_COPY_TO)
        OTF2_EvtWriter_RmaGet(lane->writer, NULL, begin, DEVICE_WINDOW, remote, work->bytes,
                              lane->transfers);
    else
        OTF2_EvtWriter_RmaPut(lane->writer, NULL, begin, DEVICE_WINDOW, remote, work->bytes,
                              lane->transfers);
    OTF2_EvtWriter_RmaOpCompleteBlocking(lane->writer, NULL, end, DEVICE_WINDOW, lane->transfers++);
}

static bool has_code_address(const struct recording *recording, unsigned site)
{
    while (recording->labels[site].type != LABEL_NONE)
        site = recording->labels[site].base;
    return site != SITE_NONE;
}

void lanes_draw(const struct trace *trace, size_t thread, const struct device_work *work,
                OTF2_TimeStamp begin, OTF2_TimeStamp end, OTF2_AttributeList *attributes)
{
    const struct recording *recording = trace->run->recording;
    enum kind kind = row_kind(work->key);
    unsigned site = row_site(work->key);
    const struct label *device = offload_device_showing(recording, work->key);
    if (archive_has_failed() || !device)
        return;
    struct lane *lane = lane_for(trace, thread, (uint32_t)device->number,
                                 recording_label(recording, site, LABEL_STREAM), begin);
    begin = MAX(begin, lane->free_from);
    lane->free_from = end = MAX(begin, end);
    if (work->construct_row && has_code_address(recording, site))
        OTF2_AttributeList_AddRegionRef(attributes, ATTRIBUTE_CONSTRUCT, work->construct_row);
    OTF2_EvtWriter_Enter(lane->writer, attributes, begin, work->row);
    if (kind_is_copy(kind))
        draw_transfer(trace, lane, work, begin, end);
    OTF2_EvtWriter_Leave(lane->writer, NULL, end, work->row);
}

void lanes_close(const struct trace *trace, size_t thread)
{
    const struct location *location = &trace->locations[thread];
    for (uint32_t i = 0; i < location->lane_count && !archive_has_failed(); i++) {
        struct lane *lane = &location->lanes[i];
        if (lane->writer) {
            OTF2_EvtWriter_GetNumberOfEvents(lane->writer, &lane->events);
            OTF2_Archive_CloseEvtWriter(trace->archive, g_steal_pointer(&lane->writer));
        }
    }
}

// A device that was only copied to gets an empty lane.
static OTF2_LocationRef first_lane_of(const struct trace *trace, uint32_t device)
{
    for (size_t thread = 0; thread < trace->run->thread_count; thread++)
        for (uint32_t i = 0; i < trace->locations[thread].lane_count; i++)
            if (trace->locations[thread].lanes[i].device == device)
                return trace->locations[thread].lanes[i].id;
    OTF2_LocationRef id = add_lane(trace, 0, device, NULL)->id;
    lanes_close(trace, 0);
    return id;
}

GArray *lanes_rank(const struct trace *trace)
{
    g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GHashTable) ranked = g_hash_table_new(NULL, NULL);
    g_array_append_vals(ranks, &(uint64_t){location_id(trace->run, 0)}, 1);
    for (guint i = 0; i < trace->peers->len && trace->run->thread_count; i++) {
        OTF2_LocationRef id = first_lane_of(trace, g_array_index(trace->peers, uint32_t, i));
        g_hash_table_add(ranked, GSIZE_TO_POINTER(id));
        g_array_append_val(ranks, id);
    }
    for (size_t thread = 0; thread < trace->run->thread_count; thread++)
        for (uint32_t i = 0; i < trace->locations[thread].lane_count; i++) {
            OTF2_LocationRef id = trace->locations[thread].lanes[i].id;
            if (!g_hash_table_contains(ranked, GSIZE_TO_POINTER(id)))
                g_array_append_val(ranks, id);
        }
    return ranks->len > 1 ? g_steal_pointer(&ranks) : NULL;
}
