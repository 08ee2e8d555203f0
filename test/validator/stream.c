#include "stream.h"

#include "violation.h"

#include <inttypes.h>

/* The callbacks' signatures are OTF2's, and most rules need few of the fields. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define EVENT_PARAMETERS                                                                           \
    OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t position, void *stream,               \
        OTF2_AttributeList *attributes

/* An open reader holds a descriptor, so locations beyond this many are read whole and closed. */
enum {
    MAX_OPEN_READERS = 128,
    BATCH_EVENTS = 4096
};

struct Stream {
    OTF2_Reader *archive;
    OTF2_EvtReader *reader; /* NULL once every event is buffered */
    const Definitions *definitions;
    const Location *location;
    GArray *buffer;
    unsigned next;
    uint64_t events_read;
    OTF2_TimeStamp time;
    bool is_in_transfer;
    uint64_t transfer;
};

static unsigned open_readers;

static void *use(const Stream *stream, OTF2_TimeStamp time, DefinitionKind kind, uint32_t id)
{
    void *object = definitions_find(stream->definitions, kind, id);
    if (!object)
        reject_at(stream->location->id, time, "undefined-reference", "%s %u is not defined",
                  definition_kind_name(kind), id);
    return object;
}

static const Comm *use_team(const Stream *stream, OTF2_TimeStamp time, OTF2_CommRef id)
{
    const Comm *comm = use(stream, time, DEF_COMM, id);
    if (!comm->group->is_team)
        reject_at(stream->location->id, time, "team-group",
                  "the group of comm %u is not an OpenMP COMM_GROUP", id);
    return comm;
}

static void require_openmp(OTF2_LocationRef location, OTF2_TimeStamp time, OTF2_Paradigm model)
{
    if (model != OTF2_PARADIGM_OPENMP)
        reject_at(location, time, "paradigm", "the event's paradigm is %u, not OpenMP", model);
}

static void check_attributes(const Stream *stream, OTF2_TimeStamp time,
                             const OTF2_AttributeList *attributes)
{
    for (uint32_t i = 0; i < OTF2_AttributeList_GetNumberOfElements(attributes); i++) {
        OTF2_AttributeRef id;
        OTF2_Type type;
        OTF2_AttributeValue value;
        OTF2_AttributeList_GetAttributeByIndex(attributes, i, &id, &type, &value);
        const Attribute *attribute = use(stream, time, DEF_ATTRIBUTE, id);
        if (attribute->type != type)
            reject_at(stream->location->id, time, "attribute-type",
                      "attribute %u has type %u, but is defined with %u", id, type,
                      attribute->type);
        if (!definitions_cover(stream->definitions, type, value))
            reject_at(stream->location->id, time, "undefined-reference",
                      "the value of attribute %u is not defined", id);
    }
}

static OTF2_CallbackCode add(Stream *stream, const OTF2_AttributeList *attributes, Event event)
{
    const Definitions *definitions = stream->definitions;
    const Location *location = stream->location;
    if (event.time < stream->time)
        reject_at(location->id, event.time, "time-order", "time runs backwards from %" PRIu64,
                  stream->time);
    if (event.time < definitions->first_time || event.time > definitions->last_time)
        reject_at(location->id, event.time, "time-range",
                  "the clock properties cover %" PRIu64 " to %" PRIu64, definitions->first_time,
                  definitions->last_time);
    if (++stream->events_read > location->events)
        reject_at(location->id, event.time, "event-count",
                  "more events than the %" PRIu64 " declared", location->events);
    check_attributes(stream, event.time, attributes);
    stream->time = event.time;
    g_array_append_val(stream->buffer, event);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_enter(EVENT_PARAMETERS, OTF2_RegionRef id)
{
    Region *region = use(stream, time, DEF_REGION, id);
    return add(stream, attributes, (Event){time, EVENT_ENTER, .region = region});
}

static OTF2_CallbackCode on_leave(EVENT_PARAMETERS, OTF2_RegionRef id)
{
    Region *region = use(stream, time, DEF_REGION, id);
    return add(stream, attributes, (Event){time, EVENT_LEAVE, .region = region});
}

static OTF2_CallbackCode on_fork(EVENT_PARAMETERS, OTF2_Paradigm model, uint32_t requested)
{
    require_openmp(location, time, model);
    return add(stream, attributes, (Event){.time = time, .kind = EVENT_FORK});
}

static OTF2_CallbackCode on_join(EVENT_PARAMETERS, OTF2_Paradigm model)
{
    require_openmp(location, time, model);
    return add(stream, attributes, (Event){.time = time, .kind = EVENT_JOIN});
}

static OTF2_CallbackCode on_team_begin(EVENT_PARAMETERS, OTF2_CommRef id)
{
    const Comm *team = use_team(stream, time, id);
    return add(stream, attributes, (Event){time, EVENT_TEAM_BEGIN, .team = team});
}

static OTF2_CallbackCode on_team_end(EVENT_PARAMETERS, OTF2_CommRef id)
{
    const Comm *team = use_team(stream, time, id);
    return add(stream, attributes, (Event){time, EVENT_TEAM_END, .team = team});
}

static OTF2_CallbackCode on_task_create(EVENT_PARAMETERS, OTF2_CommRef team, uint32_t creator,
                                        uint32_t generation)
{
    TaskId task = {use_team(stream, time, team), creator, generation};
    return add(stream, attributes, (Event){time, EVENT_TASK_CREATE, .task = task});
}

static OTF2_CallbackCode on_task_switch(EVENT_PARAMETERS, OTF2_CommRef team, uint32_t creator,
                                        uint32_t generation)
{
    TaskId task = {use_team(stream, time, team), creator, generation};
    return add(stream, attributes, (Event){time, EVENT_TASK_SWITCH, .task = task});
}

static OTF2_CallbackCode on_task_complete(EVENT_PARAMETERS, OTF2_CommRef team, uint32_t creator,
                                          uint32_t generation)
{
    TaskId task = {use_team(stream, time, team), creator, generation};
    return add(stream, attributes, (Event){time, EVENT_TASK_COMPLETE, .task = task});
}

static OTF2_CallbackCode on_acquire(EVENT_PARAMETERS, OTF2_Paradigm model, uint32_t id,
                                    uint32_t order)
{
    require_openmp(location, time, model);
    return add(stream, attributes, (Event){time, EVENT_ACQUIRE, .lock = {id, order}});
}

static OTF2_CallbackCode on_release(EVENT_PARAMETERS, OTF2_Paradigm model, uint32_t id,
                                    uint32_t order)
{
    require_openmp(location, time, model);
    return add(stream, attributes, (Event){time, EVENT_RELEASE, .lock = {id, order}});
}

static OTF2_CallbackCode add_other(Stream *stream, const OTF2_AttributeList *attributes,
                                   OTF2_TimeStamp time)
{
    return add(stream, attributes, (Event){.time = time, .kind = EVENT_OTHER});
}

static OTF2_CallbackCode on_metric(EVENT_PARAMETERS, OTF2_MetricRef metric, uint8_t size,
                                   const OTF2_Type *types, const OTF2_MetricValue *values)
{
    use(stream, time, DEF_METRIC, metric);
    return add_other(stream, attributes, time);
}

static OTF2_CallbackCode on_string_parameter(EVENT_PARAMETERS, OTF2_ParameterRef parameter,
                                             OTF2_StringRef value)
{
    use(stream, time, DEF_PARAMETER, parameter);
    use(stream, time, DEF_STRING, value);
    return add_other(stream, attributes, time);
}

static OTF2_CallbackCode on_signed_parameter(EVENT_PARAMETERS, OTF2_ParameterRef parameter,
                                             int64_t value)
{
    use(stream, time, DEF_PARAMETER, parameter);
    return add_other(stream, attributes, time);
}

static OTF2_CallbackCode on_unsigned_parameter(EVENT_PARAMETERS, OTF2_ParameterRef parameter,
                                               uint64_t value)
{
    use(stream, time, DEF_PARAMETER, parameter);
    return add_other(stream, attributes, time);
}

static OTF2_CallbackCode on_window(EVENT_PARAMETERS, OTF2_RmaWinRef window)
{
    use(stream, time, DEF_RMA_WINDOW, window);
    return add_other(stream, attributes, time);
}

static OTF2_CallbackCode on_transfer(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t remote,
                                     uint64_t bytes, uint64_t matching_id)
{
    Stream *self = stream;
    if (self->is_in_transfer)
        reject_at(location, time, "transfer", "transfer %" PRIu64 " has not completed",
                  self->transfer);
    self->is_in_transfer = true;
    self->transfer = matching_id;
    return on_window(location, time, position, stream, attributes, window);
}

static OTF2_CallbackCode on_transfer_complete(EVENT_PARAMETERS, OTF2_RmaWinRef window,
                                              uint64_t matching_id)
{
    Stream *self = stream;
    if (!self->is_in_transfer || self->transfer != matching_id)
        reject_at(location, time, "transfer", "transfer %" PRIu64 " has not begun", matching_id);
    self->is_in_transfer = false;
    return on_window(location, time, position, stream, attributes, window);
}

static OTF2_CallbackCode on_program_begin(EVENT_PARAMETERS, OTF2_StringRef name, uint32_t count,
                                          const OTF2_StringRef *arguments)
{
    use(stream, time, DEF_STRING, name);
    for (uint32_t i = 0; i < count; i++)
        use(stream, time, DEF_STRING, arguments[i]);
    return add_other(stream, attributes, time);
}

static OTF2_CallbackCode on_program_end(EVENT_PARAMETERS, int64_t status)
{
    return add_other(stream, attributes, time);
}

static OTF2_CallbackCode on_buffer_flush(EVENT_PARAMETERS, OTF2_TimeStamp stop)
{
    if (stop < time)
        reject_at(location, time, "time-order", "the buffer flush stops at %" PRIu64, stop);
    return add_other(stream, attributes, time);
}

static OTF2_CallbackCode on_measurement(EVENT_PARAMETERS, OTF2_MeasurementMode mode)
{
    return add_other(stream, attributes, time);
}

static void register_callbacks(Stream *stream)
{
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
#define ON(record, handler) OTF2_EvtReaderCallbacks_Set##record##Callback(callbacks, handler)
    ON(Enter, on_enter);
    ON(Leave, on_leave);
    ON(ThreadFork, on_fork);
    ON(ThreadJoin, on_join);
    ON(ThreadTeamBegin, on_team_begin);
    ON(ThreadTeamEnd, on_team_end);
    ON(ThreadTaskCreate, on_task_create);
    ON(ThreadTaskSwitch, on_task_switch);
    ON(ThreadTaskComplete, on_task_complete);
    ON(ThreadAcquireLock, on_acquire);
    ON(ThreadReleaseLock, on_release);
    ON(Metric, on_metric);
    ON(ParameterString, on_string_parameter);
    ON(ParameterInt, on_signed_parameter);
    ON(ParameterUnsignedInt, on_unsigned_parameter);
    ON(RmaWinCreate, on_window);
    ON(RmaWinDestroy, on_window);
    ON(RmaGet, on_transfer);
    ON(RmaPut, on_transfer);
    ON(RmaOpCompleteBlocking, on_transfer_complete);
    ON(ProgramBegin, on_program_begin);
    ON(ProgramEnd, on_program_end);
    ON(BufferFlush, on_buffer_flush);
    ON(MeasurementOnOff, on_measurement);
#undef ON
    OTF2_Reader_RegisterEvtCallbacks(stream->archive, stream->reader, callbacks, stream);
    OTF2_EvtReaderCallbacks_Delete(callbacks);
}

static _Noreturn void reject_file(const Stream *stream, const char *rule, OTF2_ErrorCode cause)
{
    reject_at(stream->location->id, stream->time, rule, "cannot read the file: %s",
              OTF2_Error_GetDescription(cause));
}

static void read_events(Stream *stream, uint64_t wanted)
{
    const Location *location = stream->location;
    uint64_t before = stream->events_read;
    uint64_t records = 0;
    g_array_remove_range(stream->buffer, 0, stream->next);
    stream->next = 0;
    if (OTF2_EvtReader_ReadEvents(stream->reader, wanted, &records) != OTF2_SUCCESS)
        reject_file(stream, "event-file", library_error_take());
    if (stream->events_read != before + records)
        reject_at(location->id, stream->time, "unchecked-record",
                  "an event near this time is of a kind that has no rules here");
    if (records == wanted)
        return;

    if (stream->events_read != location->events)
        reject_at(location->id, stream->time, "event-count",
                  "%" PRIu64 " events, but %" PRIu64 " declared", stream->events_read,
                  location->events);
    OTF2_Reader_CloseEvtReader(stream->archive, stream->reader);
    stream->reader = NULL;
    open_readers--;
}

/* Reading them is what makes the library apply mapping tables. The file is optional. */
static void read_local_definitions(const Stream *stream)
{
    OTF2_DefReader *source = OTF2_Reader_GetDefReader(stream->archive, stream->location->id);
    if (!source) {
        OTF2_ErrorCode cause = library_error_take();
        if (cause != OTF2_ERROR_ENOENT)
            reject_file(stream, "local-definitions", cause);
        return;
    }
    uint64_t records = 0;
    if (OTF2_Reader_ReadAllLocalDefinitions(stream->archive, source, &records) != OTF2_SUCCESS)
        reject_file(stream, "local-definitions", library_error_take());
    OTF2_Reader_CloseDefReader(stream->archive, source);
}

void streams_prepare(OTF2_Reader *reader, const Definitions *definitions)
{
    const GPtrArray *locations = definitions->in_order[DEF_LOCATION];
    for (unsigned i = 0; i < locations->len; i++) {
        const Location *location = locations->pdata[i];
        OTF2_Reader_SelectLocation(reader, location->id);
    }
    require_readable(OTF2_Reader_OpenDefFiles(reader) == OTF2_SUCCESS, "the local definitions");
    require_readable(OTF2_Reader_OpenEvtFiles(reader) == OTF2_SUCCESS, "the event files");
}

Stream *stream_open(OTF2_Reader *reader, const Definitions *definitions, const Location *location)
{
    Stream *stream = g_new0(Stream, 1);
    stream->archive = reader;
    stream->definitions = definitions;
    stream->location = location;
    stream->buffer = g_array_new(false, false, sizeof(Event));
    read_local_definitions(stream);
    stream->reader = OTF2_Reader_GetEvtReader(reader, location->id);
    if (!stream->reader)
        reject_file(stream, "event-file", library_error_take());
    register_callbacks(stream);
    read_events(stream, ++open_readers > MAX_OPEN_READERS ? UINT64_MAX : BATCH_EVENTS);
    return stream;
}

const Event *stream_peek(Stream *stream, unsigned ahead)
{
    while (stream->next + ahead >= stream->buffer->len) {
        if (!stream->reader)
            return NULL;
        read_events(stream, BATCH_EVENTS);
    }
    return &g_array_index(stream->buffer, Event, stream->next + ahead);
}

void stream_advance(Stream *stream)
{
    stream->next++;
}
