// Opens and closes one process's archive.
#include "otf2/archive.h"

#include "otf2/devices.h"

// The longest definitions are a list of all locations and a thread's table of regions.
static uint64_t longest_definition(const struct run *run)
{
    enum {
        ROWS_PER_SITE = 8,
    };
    return run->thread_count + ROWS_PER_SITE * run->recording->site_count;
}

struct trace *trace_begin(const struct run *run)
{
    struct trace *trace = g_new0(struct trace, 1);
    trace->run = run;
    trace->locations = g_new0(struct location, location_count(run));
    trace->start = run_start_unix_ns(run);
    trace->end = trace->start + moment_ns(&run->timebase, run->timeline_end);
    trace->peers = lanes_find_peers(run->recording);
    trace->canvas = events_canvas(trace);
    trace->draft = draft_open(run->recording->results, longest_definition(run));
    trace->archive = trace->draft.archive;
    if (draft_is_good(&trace->draft))
        OTF2_Archive_OpenEvtFiles(trace->archive);
    return trace;
}

const struct canvas *trace_canvas(const struct trace *trace)
{
    return draft_is_good(&trace->draft) ? &trace->canvas : NULL;
}

static void set_properties(const struct trace *trace, const struct profile *profile)
{
    const struct join *join = trace->run->join;
    bool is_whole = profile->is_complete && run_is_timeline_complete(trace->run);
    OTF2_Archive_SetBoolProperty(trace->archive, "OTF2::THREAD_FORK_JOIN_EVENT_COMPLETE",
                                 is_whole && !join->teams_conflict && !join->tasks_conflict &&
                                     !join->tasks_are_unfinished,
                                 false);
    OTF2_Archive_SetBoolProperty(
        trace->archive, "OTF2::THREAD_LOCK_EVENT_COMPLETE",
        is_whole && recording_has_callback(profile->recording, "mutex_acquired"), false);
    // Native threads appear without the events of their creation.
    OTF2_Archive_SetBoolProperty(trace->archive, "OTF2::THREAD_CREATE_WAIT_EVENT_COMPLETE", false,
                                 false);
}

bool trace_finish(struct trace *trace, const struct profile *profile, GError **error)
{
    if (draft_is_good(&trace->draft)) {
        if (!trace->run->thread_count)
            events_close(trace, OTF2_Archive_GetEvtWriter(trace->archive, 0), trace->locations);
        trace->window_ranks = lanes_rank(trace);
        OTF2_Archive_CloseEvtFiles(trace->archive);
        definitions_write(trace, profile);
        set_properties(trace, profile);
    }
    return draft_finish(&trace->draft, error);
}

void trace_free(struct trace *trace)
{
    draft_discard(&trace->draft);
    for (size_t i = 0; i < trace->run->thread_count; i++) {
        g_free(trace->locations[i].row_keys);
        g_free(trace->locations[i].lanes);
    }
    g_array_unref(trace->peers);
    g_clear_pointer(&trace->window_ranks, g_array_unref);
    g_free(trace->locations);
    g_free(trace);
}
