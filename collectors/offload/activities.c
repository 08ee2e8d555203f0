#include "offload/activities.h"

#include "capture/labels.h"
#include "capture/pauses.h"

#include <stdlib.h>

static int by_begin(const void *a, const void *b)
{
    uint64_t one = ((const struct activity *)a)->begin_ns,
             other = ((const struct activity *)b)->begin_ns;
    return (one > other) - (one < other);
}

static uint64_t ticks_at(uint64_t ns, struct instant now)
{
    struct instant first = session.info.first;
    double rate = (double)(now.ticks - first.ticks) / (double)(now.ns - first.ns);
    return first.ticks + (ns > first.ns ? (uint64_t)((double)(ns - first.ns) * rate) : 0);
}

static void record_activity(struct recorder *self, const struct activity *activity,
                            struct instant now)
{
    uint64_t begin = ticks_at(activity->begin_ns, now), end = ticks_at(activity->end_ns, now);
    struct interval time = {pauses_time_at(begin), pauses_time_at(end)};
    if (time.end <= time.begin && pauses_time_at(end + 1) <= time.begin) // all in a pause
        return;
    unsigned site = activity->site ? activity->site : device_site(activity->device);
    if (activity->name)
        site = sites_labelled(site, LABEL_NAME, 0, activity->name);
    site = sites_labelled(site, LABEL_STREAM, activity->stream, NULL);
    record_untimed(self, RECORD_DEVICE_BEGAN, 0, time.begin);
    record(self, RECORD_DEVICE, activity->event, site_and_amount(site, activity->bytes),
           time.end - time.begin);
    record_tally(self, TALLY_BUSY, site, 0, device_add_busy(activity->device, time));
}

void activities_record(struct activity *activities, size_t count, uint64_t dropped)
{
    // One for all threads that deliver, so that a stream's records stay together.
    static struct recorder *shared;
    if (count)
        qsort(activities, count, sizeof *activities, by_begin);
    if (session.state != SESSION_RECORDING || session_is_inherited())
        return;
    devices_lock();
    if (!shared)
        shared = recorder_new_unbound();
    struct instant now = clock_instant();
    for (size_t i = 0; shared && i < count; i++) {
        // What had not ended when it was flushed has no times.
        if (activities[i].begin_ns && activities[i].end_ns >= activities[i].begin_ns)
            record_activity(shared, &activities[i], now);
        else
            dropped++;
    }
    if (!shared)
        session.lost_events += count + dropped;
    else if (dropped)
        record_tally(shared, TALLY_DROPPED, SITE_NONE, dropped, 0);
    devices_unlock();
}
