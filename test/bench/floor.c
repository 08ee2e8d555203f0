/* The floor: the least that an OMPT tracer can cost. Each callback reads the clock and stores
 * 16 bytes into a small buffer that it overwrites. */
#include <inttypes.h>
#include <omp-tools.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* The callbacks' signatures are OMPT's, and a record has room for one argument. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

enum {
    BUFFER_RECORDS = 256,
    CACHE_LINE_PAIR = 128
};

typedef struct {
    uint64_t time;
    const void *detail;
} Record;

typedef struct Buffer {
    _Alignas(CACHE_LINE_PAIR) uint64_t events;
    struct Buffer *next;
    Record records[BUFFER_RECORDS];
} Buffer;

static _Atomic(Buffer *) all_buffers;
static _Thread_local Buffer *own_buffer __attribute__((tls_model("initial-exec")));

static inline uint64_t read_clock(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
#endif
}

static __attribute__((cold, noinline)) Buffer *buffer_new(void)
{
    Buffer *buffer = aligned_alloc(_Alignof(Buffer), sizeof *buffer);
    if (!buffer)
        abort();
    buffer->events = 0;
    buffer->next = atomic_exchange(&all_buffers, buffer);
    return buffer;
}

static inline void record(const void *detail)
{
    if (!own_buffer)
        own_buffer = buffer_new();
    Buffer *buffer = own_buffer;
    buffer->records[buffer->events++ % BUFFER_RECORDS] = (Record){read_clock(), detail};
}

static void on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel,
                              unsigned requested, int flags, const void *site)
{
    record(site);
}

static void on_parallel_end(ompt_data_t *parallel, ompt_data_t *task, int flags, const void *site)
{
    record(site);
}

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                             ompt_data_t *task, unsigned team_size, unsigned index, int flags)
{
    record(task);
}

static void on_task_create(ompt_data_t *parent, const ompt_frame_t *frame, ompt_data_t *task,
                           int flags, int has_dependences, const void *site)
{
    record(site);
}

static void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next)
{
    record(next);
}

static void on_work(ompt_work_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                    ompt_data_t *task, uint64_t count, const void *site)
{
    record(site);
}

static void on_masked(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
                      const void *site)
{
    record(site);
}

static void on_sync_region(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                           ompt_data_t *parallel, ompt_data_t *task, const void *site)
{
    record(site);
}

static void on_mutex_acquire(ompt_mutex_t kind, unsigned hint, unsigned implementation,
                             ompt_wait_id_t lock, const void *site)
{
    record(site);
}

static void on_mutex(ompt_mutex_t kind, ompt_wait_id_t lock, const void *site)
{
    record(site);
}

static int initialize(ompt_function_lookup_t lookup, int initial_device, ompt_data_t *tool)
{
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    set(ompt_callback_parallel_begin, (ompt_callback_t)on_parallel_begin);
    set(ompt_callback_parallel_end, (ompt_callback_t)on_parallel_end);
    set(ompt_callback_implicit_task, (ompt_callback_t)on_implicit_task);
    set(ompt_callback_task_create, (ompt_callback_t)on_task_create);
    set(ompt_callback_task_schedule, (ompt_callback_t)on_task_schedule);
    set(ompt_callback_work, (ompt_callback_t)on_work);
    set(ompt_callback_masked, (ompt_callback_t)on_masked);
    set(ompt_callback_sync_region, (ompt_callback_t)on_sync_region);
    set(ompt_callback_mutex_acquire, (ompt_callback_t)on_mutex_acquire);
    set(ompt_callback_mutex_acquired, (ompt_callback_t)on_mutex);
    set(ompt_callback_mutex_released, (ompt_callback_t)on_mutex);
    return 1;
}

static void finalize(ompt_data_t *tool)
{
    uint64_t events = 0;
    for (const Buffer *buffer = all_buffers; buffer; buffer = buffer->next)
        events += buffer->events;
    printf("floor_events %" PRIu64 "\n", events);
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {.initialize = initialize, .finalize = finalize};
    return &tool;
}
