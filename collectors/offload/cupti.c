#include "capture/labels.h"
#include "offload/activities.h"
#include "offload/cuda.h"
#include "offload/cupti_library.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BUFFER_BYTES = 256 * 1024,
    MOST_IN_BUFFER = BUFFER_BYTES / sizeof(CUpti_ActivityMemset),
    CAUSES = 1 << 20,

    // CUPTI by itself delivers only full buffers, which can take hours.
    PAUSE_PER_FLUSH_TIME = 200,
    SHORTEST_PAUSE_NS = 10000000,
    LONGEST_PAUSE_NS = 1000000000,
};

#define FUNCTIONS(X)                                                                               \
    X(cuptiGetResultString)                                                                        \
    X(cuptiSubscribe)                                                                              \
    X(cuptiUnsubscribe)                                                                            \
    X(cuptiEnableDomain)                                                                           \
    X(cuptiActivityRegisterTimestampCallback)                                                      \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityDisable)                                                                        \
    X(cuptiActivityGetNextRecord)                                                                  \
    X(cuptiActivityGetNumDroppedRecords)                                                           \
    X(cuptiActivityFlushAll)

#define DECLARE(function) __typeof__(function) *(function);
static struct {
    FUNCTIONS(DECLARE)
} library;

static bool is_running;
// For the latest calls of the driver, each its correlation id << 32 | its cuda_cause.
static _Atomic uint64_t causes[CAUSES];

// Noted as the call is made, a cause is there before its activity, whichever buffer comes first.
static void CUPTIAPI on_driver_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                    const void *data)
{
    (void)unused, (void)id;
    const CUpti_CallbackData *call = data;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API && call->callbackSite == CUPTI_API_ENTER && cuda_cause)
        causes[call->correlationId % CAUSES] = (uint64_t)call->correlationId << 32 | cuda_cause;
}

// Work that no target construct caused is taken to be on the OpenMP device of the same number.
static struct activity caused_by(uint32_t correlation, uint32_t cuda_device)
{
    uint64_t cause = causes[correlation % CAUSES];
    if (cause >> 32 != correlation || !(uint32_t)cause)
        return (struct activity){.device = device_at(cuda_device)};
    return (struct activity){.device = device_at((uint16_t)(cause >> 16)), .site = (uint16_t)cause};
}

static enum device_event direction_of(uint8_t copy_kind)
{
    switch (copy_kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        return DEVICE_COPY_TO;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        return DEVICE_COPY_FROM;
    default:
        return DEVICE_COPY_PEER;
    }
}

#define TAKE(activity, record, its_event)                                                          \
    do {                                                                                           \
        *(activity) = caused_by((record)->correlationId, (record)->deviceId);                      \
        (activity)->event = its_event;                                                             \
        (activity)->stream = (record)->streamId;                                                   \
        (activity)->begin_ns = (record)->start;                                                    \
        (activity)->end_ns = (record)->end;                                                        \
    } while (0)

// Later versions of these structures only add to their ends.
static bool translate(const CUpti_Activity *record, struct activity *activity)
{
    const CUpti_ActivityKernel4 *kernel = (const void *)record;
    const CUpti_ActivityMemcpy *copy = (const void *)record;
    const CUpti_ActivityMemcpyPtoP *peer_copy = (const void *)record;
    const CUpti_ActivityMemset *fill = (const void *)record;
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        TAKE(activity, kernel, DEVICE_KERNEL);
        activity->name = kernel->name;
        return true;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        TAKE(activity, copy, direction_of(copy->copyKind));
        activity->bytes = copy->bytes;
        return copy->copyKind != CUPTI_ACTIVITY_MEMCPY_KIND_HTOH;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        TAKE(activity, peer_copy, DEVICE_COPY_PEER);
        activity->bytes = peer_copy->bytes;
        return true;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        TAKE(activity, fill, DEVICE_MEMSET);
        activity->bytes = fill->bytes;
        return true;
    default:
        return false;
    }
}

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = calloc(1, BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = MOST_IN_BUFFER;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
    (void)size;
    size_t count = 0, dropped = 0;
    library.cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
    struct activity *activities = malloc(MOST_IN_BUFFER * sizeof *activities);
    CUpti_Activity *record = NULL;
    while (used && library.cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
        if (activities && count < MOST_IN_BUFFER)
            count += translate(record, &activities[count]);
        else
            dropped++;
    }
    activities_record(activities, count, dropped);
    free(activities);
    free(buffer);
}

static bool load(void)
{
    void *handle = cupti_open();
#define FIND(function) &&(*(void **)&library.function = dlsym(handle, #function))
    return handle FUNCTIONS(FIND);
}

static CUptiResult enable_activities(CUpti_SubscriberHandle subscriber)
{
    // KERNEL would make kernels run one at a time.
    static const CUpti_ActivityKind wanted[] = {
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};
    CUptiResult result = library.cuptiActivityRegisterTimestampCallback(clock_ns);
    if (result == CUPTI_SUCCESS)
        result = library.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer);
    if (result == CUPTI_SUCCESS)
        result = library.cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
    size_t enabled = 0;
    while (result == CUPTI_SUCCESS && enabled < sizeof wanted / sizeof *wanted)
        result = library.cuptiActivityEnable(wanted[enabled++]);
    while (result != CUPTI_SUCCESS && enabled > 0)
        library.cuptiActivityDisable(wanted[--enabled]);
    return result;
}

static void note_failure(const char *cause, const char *detail)
{
    char note[LABEL_TEXT_LIMIT];
    snprintf(note, sizeof note, "GPU times are as the host saw them: %s (%s).", cause, detail);
    sites_labelled(SITE_NONE, LABEL_NOTE, 0, note);
}

static void start(void)
{
    if (!load()) {
        note_failure("CUPTI can't be loaded", dlerror());
        return;
    }
    // There is one subscriber at a time, so this also finds out whether the place is free.
    CUpti_SubscriberHandle subscriber;
    CUptiResult result = library.cuptiSubscribe(&subscriber, on_driver_call, NULL);
    if (result == CUPTI_SUCCESS && (result = enable_activities(subscriber)) != CUPTI_SUCCESS)
        library.cuptiUnsubscribe(subscriber);
    is_running = result == CUPTI_SUCCESS;
    const char *detail = "unknown error";
    library.cuptiGetResultString(result, &detail);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        note_failure("another profiler is using CUPTI", detail);
    else if (!is_running)
        note_failure("CUPTI doesn't start, as without a driver", detail);
}

bool cuda_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int error = errno;
    pthread_once(&once, start);
    errno = error;
    return is_running;
}

void cuda_flush(void)
{
    if (session_is_inherited())
        return;
    size_t dropped = 0;
    library.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    library.cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped);
    if (dropped)
        activities_record(NULL, 0, dropped);
}

void cuda_flush_if_due(void)
{
    static _Atomic uint64_t due_ns;
    uint64_t began = clock_ns(), due = due_ns;
    if (began < due || session_is_inherited() ||
        !atomic_compare_exchange_strong(&due_ns, &due, UINT64_MAX))
        return;
    int error = errno;
    library.cuptiActivityFlushAll(0);
    uint64_t ended = clock_ns(), pause = SHORTEST_PAUSE_NS + PAUSE_PER_FLUSH_TIME * (ended - began);
    due_ns = ended + (pause < LONGEST_PAUSE_NS ? pause : LONGEST_PAUSE_NS);
    errno = error;
}
