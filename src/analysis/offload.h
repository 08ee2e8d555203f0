// What went to and from each device, by construct and by variable.
#pragma once

#include "analysis/constructs.h"

enum flow_type {
    FLOW_TO,
    FLOW_FROM,
    FLOW_PEER, // counts for the device that is copied from
    FLOW_MEMSET,
    FLOW_KERNEL,
    FLOW_ALLOC,
    FLOW_FREE,
    FLOW_TARGET, // target constructs of any kind
    FLOW_MAPPED, // items, where the runtime reports maps
    FLOW_COUNT,
};

struct flow {
    uint64_t count, bytes, ns;        // as the host saw them
    uint64_t device_bytes, device_ns; // as the device reported them
};

struct traffic {
    struct flow flows[FLOW_COUNT];
    uint64_t most_memory; // in use on a device just after an allocation
};

struct variable_traffic {
    char *name, *map;
    uint64_t map_bytes;
    struct traffic traffic;
    GTree *members; // of struct variable_traffic
};

// An is_device_ptr or has_device_addr item.
struct device_pointer {
    char *name;
    const struct place *allocated_at;
};

struct construct_traffic {
    struct traffic traffic;
    GTree *devices;   // from a number to its struct traffic
    GTree *variables; // of struct variable_traffic
    GTree *pointers;  // of struct device_pointer
};

struct device_summary {
    uint32_t number;
    const char *type;
    bool reports_work;
    uint64_t busy_ns;
    uint64_t unfinished_ns;     // the part of it in constructs that never ended
    int64_t unreported_kernels; // launched by a construct
    uint64_t initialized, finalized, loads, unloads, loaded_bytes;
    struct traffic traffic;
};

struct offload {
    GTree *devices;         // from a number to its struct device_summary
    GHashTable *constructs; // from a construct to its struct construct_traffic
    uint64_t dropped_records;
};

// Also adds to the recording's notes.
struct offload offload_of(const struct run *run, const struct lines *lines,
                          const struct constructs *constructs);
void offload_free(struct offload *offload);

// The target construct of any kind that an operation is part of; NULL for a routine's.
struct construct *offload_construct_at(const struct recording *recording,
                                       const struct constructs *constructs, unsigned site);
// The device on whose timeline a row's work shows, or NULL: what a device reports itself is not
// drawn a second time, as the host saw it.
const struct label *offload_device_showing(const struct recording *recording, uint64_t key);

// Copied, in any direction.
uint64_t traffic_bytes(const struct traffic *traffic);
// By the device's own times where it has any. 0 if unknown.
double flow_bytes_per_second(const struct flow *flow);

static inline bool device_is_used(const struct device_summary *device)
{
    return device->busy_ns || device->traffic.flows[FLOW_TARGET].count ||
           device->traffic.flows[FLOW_ALLOC].count;
}
