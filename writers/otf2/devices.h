// Accelerator locations. Work that one thread recorded for a device, or for one of its streams,
// goes on a lane; what overlaps earlier work goes on another.
#pragma once

#include "otf2/archive.h"

struct lane {
    OTF2_LocationRef id;
    OTF2_EvtWriter *writer;
    uint32_t device;
    const struct label *stream; // NULL for work as the host saw it
    OTF2_TimeStamp free_from;
    uint64_t events, transfers;
};

enum {
    DEVICE_WINDOW = 0,
};

// The devices that others copied to. In the window, rank 0 is the host, and these follow.
GArray *lanes_find_peers(const struct recording *recording);

void lanes_draw(const struct trace *trace, size_t thread, const struct device_work *work,
                OTF2_TimeStamp begin, OTF2_TimeStamp end, OTF2_AttributeList *attributes);
void lanes_close(const struct trace *trace, size_t thread);

// After all threads. Returns the window's locations by rank, or NULL if there is no lane.
GArray *lanes_rank(const struct trace *trace);
