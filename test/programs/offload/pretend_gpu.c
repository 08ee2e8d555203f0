// Preloaded: passes LLVM's host device off to the tool as NVIDIA's. Under the soname of CUPTI it
// also stands in for that, and reports each operation in CUPTI's own, newest structures.
//
// PRETEND_TAKEN   another profiler has subscribed
// PRETEND_LATE_MS a kernel goes on for this long after its launch, and a copy back waits for it
// PRETEND_OTHERS  a file of work outside OpenMP, on device 3: lines of KIND STREAM BEGIN END BYTES
#include <cupti.h>
#include <dlfcn.h>
#include <omp-tools.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    STREAM = 13,
    OTHER_DEVICE = 3,
    DROPPED = 7,
    RECORDS_PER_BUFFER = 5
};

union record {
    CUpti_Activity any;
    CUpti_ActivityKernel9 kernel;
    CUpti_ActivityMemcpy6 copy;
    CUpti_ActivityMemcpyPtoP4 peer;
    CUpti_ActivityMemset4 fill;
};

static struct {
    CUpti_CallbackFunc on_call;
    CUpti_TimestampCallbackFunc now;
    CUpti_BuffersCallbackRequestFunc request;
    CUpti_BuffersCallbackCompleteFunc complete;
    bool enabled[CUPTI_ACTIVITY_KIND_COUNT], calls_enabled;
    uint64_t started;
    size_t dropped;
    uint8_t *buffer;
    size_t size, used;
    pthread_mutex_t lock; // of the buffer
} cupti = {.lock = PTHREAD_MUTEX_INITIALIZER};

CUptiResult cuptiGetResultString(CUptiResult result, const char **text)
{
    *text = result == CUPTI_SUCCESS ? "fine" : "taken";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata)
{
    (void)userdata;
    if (getenv("PRETEND_TAKEN"))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    *subscriber = NULL;
    cupti.on_call = callback;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber)
{
    (void)subscriber;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle subscriber,
                              CUpti_CallbackDomain domain)
{
    (void)subscriber;
    cupti.calls_enabled = enable && domain == CUPTI_CB_DOMAIN_DRIVER_API;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp)
{
    cupti.now = funcTimestamp;
    cupti.started = funcTimestamp();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    cupti.request = funcBufferRequested;
    cupti.complete = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    cupti.enabled[kind] = true;
    return cupti.now && kind != CUPTI_ACTIVITY_KIND_KERNEL ? CUPTI_SUCCESS : CUPTI_ERROR_UNKNOWN;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    cupti.enabled[kind] = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(union record) : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + validBufferSizeBytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *dropped)
{
    (void)context, (void)streamId;
    *dropped = cupti.dropped;
    cupti.dropped = 0;
    return CUPTI_SUCCESS;
}

static void *complete_buffer(void *unused)
{
    cupti.complete(NULL, 0, cupti.buffer, cupti.size, cupti.used);
    cupti.buffer = NULL;
    cupti.used = 0;
    return unused;
}

struct work {
    char kind; // kernel, to, from, peer or memset, by its initial
    uint32_t device, stream, correlation;
    uint64_t begin, end, bytes;
};

#define COMMON_FIELDS(work)                                                                        \
    .deviceId = (work).device, .streamId = (work).stream, .correlationId = (work).correlation,     \
    .start = (work).begin, .end = (work).end

static union record record_of(struct work work)
{
    if (work.kind == 'k')
        return (union record){.kernel = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                         .name = "pretended",
                                         COMMON_FIELDS(work)}};
    if (work.kind == 'p')
        return (union record){.peer = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY2,
                                       .bytes = work.bytes,
                                       COMMON_FIELDS(work)}};
    if (work.kind == 'm')
        return (union record){
            .fill = {.kind = CUPTI_ACTIVITY_KIND_MEMSET, .bytes = work.bytes, COMMON_FIELDS(work)}};
    return (union record){.copy = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                                   .copyKind = work.kind == 't' ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOD
                                                                : CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
                                   .bytes = work.bytes,
                                   COMMON_FIELDS(work)}};
}

// A full buffer goes back on a thread of CUPTI's own.
static void report(struct work work)
{
    union record record = record_of(work);
    size_t most_records;
    pthread_t thread;
    if (!cupti.enabled[record.any.kind])
        return;
    pthread_mutex_lock(&cupti.lock);
    if (!cupti.buffer)
        cupti.request(&cupti.buffer, &cupti.size, &most_records);
    memcpy(cupti.buffer + cupti.used, &record, sizeof record);
    cupti.used += sizeof record;
    if (cupti.used == RECORDS_PER_BUFFER * sizeof record &&
        pthread_create(&thread, NULL, complete_buffer, NULL) == 0)
        pthread_join(thread, NULL);
    pthread_mutex_unlock(&cupti.lock);
}

static void report_others(const char *path)
{
    FILE *file = fopen(path, "r");
    char line[128], *at;
    usleep(20000); // all of it lies in the past
    while (file && fgets(line, sizeof line, file)) {
        struct work work = {.kind = *line, .device = OTHER_DEVICE};
        work.stream = (uint32_t)strtoul(line + 1, &at, 10);
        work.begin = cupti.started + strtoull(at, &at, 10);
        work.end = cupti.started + strtoull(at, &at, 10);
        work.bytes = strtoull(at, &at, 10);
        report(work);
    }
    if (file)
        fclose(file);
    cupti.dropped = DROPPED;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    static bool has_reported_others;
    const char *others = getenv("PRETEND_OTHERS");
    if (others && flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED && !has_reported_others) {
        report_others(others);
        has_reported_others = true;
    }
    pthread_mutex_lock(&cupti.lock);
    if (cupti.buffer)
        complete_buffer(NULL);
    pthread_mutex_unlock(&cupti.lock);
    return CUPTI_SUCCESS;
}

// CUDA's numbers need not be OpenMP's, so these all claim to be on the same device.
static void call_driver(ompt_scope_endpoint_t endpoint, char kind, size_t bytes)
{
    static _Atomic uint32_t calls;
    static _Thread_local struct work work;
    if (!cupti.calls_enabled)
        return;
    if (endpoint == ompt_scope_begin) {
        while (kind == 'f' && cupti.now() < work.end)
            ;
        work = (struct work){kind, 0, STREAM, ++calls, cupti.now(), 0, bytes};
        cupti.on_call(NULL, CUPTI_CB_DOMAIN_DRIVER_API, 0,
                      &(CUpti_CallbackData){.callbackSite = CUPTI_API_ENTER,
                                            .correlationId = work.correlation});
    } else {
        const char *late_ms = work.kind == 'k' ? getenv("PRETEND_LATE_MS") : NULL;
        work.end = cupti.now() + (late_ms ? strtoull(late_ms, NULL, 10) * 1000000 : 0);
        report(work);
    }
}

static ompt_callback_t tool_callbacks[ompt_callback_error + 1];
#define TOOL(name) ((ompt_callback_##name##_t)tool_callbacks[ompt_callback_##name])

static void on_device(int number, const char *type, ompt_device_t *device,
                      ompt_function_lookup_t lookup, const char *documentation)
{
    (void)type;
    TOOL(device_initialize)(number, "sm_90", device, lookup, documentation);
}

static void on_submit(ompt_scope_endpoint_t endpoint, ompt_data_t *target, ompt_id_t *id,
                      unsigned teams)
{
    if (endpoint == ompt_scope_end)
        call_driver(endpoint, 'k', 0);
    TOOL(target_submit_emi)(endpoint, target, id, teams);
    if (endpoint == ompt_scope_begin)
        call_driver(endpoint, 'k', 0);
}

static void on_data(ompt_scope_endpoint_t endpoint, ompt_data_t *task, ompt_data_t *target,
                    ompt_id_t *id, ompt_target_data_op_t type, void *source, int source_device,
                    void *destination, int destination_device, size_t bytes, const void *address)
{
    bool is_to = type == ompt_target_data_transfer_to_device;
    bool is_copy = is_to || type == ompt_target_data_transfer_from_device;
    if (is_copy && endpoint == ompt_scope_end)
        call_driver(endpoint, 0, 0);
    TOOL(target_data_op_emi)(endpoint, task, target, id, type, source, source_device, destination,
                             destination_device, bytes, address);
    if (is_copy && endpoint == ompt_scope_begin)
        call_driver(endpoint, is_to ? 't' : 'f', bytes);
}

static ompt_function_lookup_t runtime_lookup;
static ompt_initialize_t initialize_tool;

static ompt_set_result_t set_callback(ompt_callbacks_t event, ompt_callback_t callback)
{
    tool_callbacks[event] = callback;
    return ((ompt_set_callback_t)runtime_lookup("ompt_set_callback"))(
        event, event == ompt_callback_device_initialize    ? (ompt_callback_t)on_device
               : event == ompt_callback_target_submit_emi  ? (ompt_callback_t)on_submit
               : event == ompt_callback_target_data_op_emi ? (ompt_callback_t)on_data
                                                           : callback);
}

static ompt_interface_fn_t look_up(const char *name)
{
    return strcmp(name, "ompt_set_callback") == 0 ? (ompt_interface_fn_t)set_callback
                                                  : runtime_lookup(name);
}

static int initialize(ompt_function_lookup_t lookup, int initial_device, ompt_data_t *data)
{
    runtime_lookup = lookup;
    return initialize_tool(look_up, initial_device, data);
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    __typeof__(&ompt_start_tool) start;
    *(void **)&start = dlsym(dlopen(getenv("OMP_TOOL_LIBRARIES"), RTLD_NOW), "ompt_start_tool");
    ompt_start_tool_result_t *tool = start(version, runtime);
    initialize_tool = tool->initialize;
    tool->initialize = initialize;
    return tool;
}
