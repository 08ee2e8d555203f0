/* otf2-validate: checks an archive against the conventions for OpenMP traces, far more strictly
 * than otf2-print does. Prints the first broken rule and exits with 1, or prints totals as JSON. */
#include "merge.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

static const char *role_name(OTF2_RegionRole role)
{
    static const char *const names[UINT8_MAX + 1] = {
        [OTF2_REGION_ROLE_FUNCTION] = "function",
        [OTF2_REGION_ROLE_WRAPPER] = "wrapper",
        [OTF2_REGION_ROLE_LOOP] = "loop",
        [OTF2_REGION_ROLE_CODE] = "code",
        [OTF2_REGION_ROLE_PARALLEL] = "parallel",
        [OTF2_REGION_ROLE_SECTIONS] = "sections",
        [OTF2_REGION_ROLE_SECTION] = "section",
        [OTF2_REGION_ROLE_WORKSHARE] = "workshare",
        [OTF2_REGION_ROLE_SINGLE] = "single",
        [OTF2_REGION_ROLE_SINGLE_SBLOCK] = "single_sblock",
        [OTF2_REGION_ROLE_MASTER] = "master",
        [OTF2_REGION_ROLE_CRITICAL] = "critical",
        [OTF2_REGION_ROLE_CRITICAL_SBLOCK] = "critical_sblock",
        [OTF2_REGION_ROLE_ATOMIC] = "atomic",
        [OTF2_REGION_ROLE_BARRIER] = "barrier",
        [OTF2_REGION_ROLE_IMPLICIT_BARRIER] = "implicit_barrier",
        [OTF2_REGION_ROLE_FLUSH] = "flush",
        [OTF2_REGION_ROLE_ORDERED] = "ordered",
        [OTF2_REGION_ROLE_ORDERED_SBLOCK] = "ordered_sblock",
        [OTF2_REGION_ROLE_TASK] = "task",
        [OTF2_REGION_ROLE_TASK_CREATE] = "task_create",
        [OTF2_REGION_ROLE_TASK_WAIT] = "task_wait",
        [OTF2_REGION_ROLE_RMA] = "rma",
        [OTF2_REGION_ROLE_DATA_TRANSFER] = "data_transfer",
        [OTF2_REGION_ROLE_ARTIFICIAL] = "artificial",
        [OTF2_REGION_ROLE_THREAD_CREATE] = "thread_create",
        [OTF2_REGION_ROLE_THREAD_WAIT] = "thread_wait",
        [OTF2_REGION_ROLE_TASK_UNTIED] = "task_untied",
        [OTF2_REGION_ROLE_ALLOCATE] = "allocate",
        [OTF2_REGION_ROLE_DEALLOCATE] = "deallocate",
        [OTF2_REGION_ROLE_REALLOCATE] = "reallocate",
    };
    return names[role] ? names[role] : "unknown";
}

static json_int_t nanoseconds(const Definitions *definitions, uint64_t ticks)
{
    return (json_int_t)((long double)ticks * 1e9L / (long double)definitions->ticks_per_second);
}

static void add_to(json_t *object, const char *key, json_int_t amount)
{
    json_int_t sum = json_integer_value(json_object_get(object, key)) + amount;
    json_object_set_new(object, key, json_integer(sum));
}

/* Regions that share a name share an entry. Time runs from Enter to Leave, suspension included. */
static json_t *describe_regions(const Definitions *definitions)
{
    const GPtrArray *regions = definitions->in_order[DEF_REGION];
    json_t *by_name = json_object();
    for (unsigned i = 0; i < regions->len; i++) {
        const Region *region = regions->pdata[i];
        json_t *entry = json_object_get(by_name, region->name);
        if (!entry) {
            entry = json_pack("{ss}", "role", role_name(region->role));
            json_object_set_new(by_name, region->name, entry);
        }
        add_to(entry, "visits", (json_int_t)region->visits);
        add_to(entry, "time_ns", nanoseconds(definitions, region->ticks));
    }
    return by_name;
}

static json_t *describe(const Trace *trace)
{
    const Definitions *definitions = &trace->definitions;
    json_t *totals = json_object();
    add_to(totals, "locations", trace->threads->len);
    add_to(totals, "empty_locations", 0);
    for (unsigned i = 0; i < definitions->in_order[DEF_LOCATION]->len; i++)
        add_to(totals, "empty_locations",
               ((const Location *)definitions->in_order[DEF_LOCATION]->pdata[i])->events == 0);
    add_to(totals, "events", (json_int_t)trace->events);
    add_to(totals, "duration_ns",
           nanoseconds(definitions, definitions->last_time - definitions->first_time));
    add_to(totals, "forks", (json_int_t)trace->forks);
    add_to(totals, "teams", (json_int_t)trace->team_begins);
    add_to(totals, "comms", definitions->in_order[DEF_COMM]->len);
    add_to(totals, "tasks_created", (json_int_t)trace->tasks_created);
    add_to(totals, "tasks_completed", (json_int_t)trace->tasks_completed);
    add_to(totals, "lock_acquisitions", (json_int_t)trace->lock_acquisitions);
    add_to(totals, "locks", g_hash_table_size(trace->locks));
    json_object_set_new(totals, "regions", describe_regions(definitions));
    return totals;
}

static bool claims_all_thread_events(OTF2_Reader *reader)
{
    bool complete = true;
    if (OTF2_Reader_GetBoolProperty(reader, "OTF2::THREAD_FORK_JOIN_EVENT_COMPLETE", &complete) !=
        OTF2_SUCCESS)
        library_error_take();
    return complete;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: otf2-validate traces.otf2\n", stderr);
        return 2;
    }
    library_errors_capture();
    OTF2_Reader *reader = OTF2_Reader_Open(argv[1]);
    require_readable(reader, argv[1]);
    OTF2_Reader_SetSerialCollectiveCallbacks(reader);

    static Trace trace;
    trace.tasks_must_complete = claims_all_thread_events(reader);
    definitions_read(&trace.definitions, reader);
    merge_and_check(&trace, reader);
    OTF2_Reader_Close(reader);

    json_t *totals = describe(&trace);
    json_dumpf(totals, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(totals);
    return EXIT_SUCCESS;
}
