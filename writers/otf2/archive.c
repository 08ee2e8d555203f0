// Opens and closes the archive.
#include "otf2/archive.h"

#include "support/files.h"

#include <errno.h>
#include <otf2/OTF2_Pthread_Locks.h>
#include <stdio.h>
#include <sys/stat.h>

#define NAME "traces"

_Atomic OTF2_ErrorCode archive_error;

static OTF2_ErrorCode on_error(void *data, const char *file, uint64_t line, const char *function,
                               OTF2_ErrorCode code, const char *format, va_list arguments)
{
    (void)data, (void)file, (void)line, (void)function, (void)format, (void)arguments;
    OTF2_ErrorCode none = OTF2_SUCCESS;
    if (code > OTF2_SUCCESS)
        atomic_compare_exchange_strong(&archive_error, &none, code);
    return code;
}

static OTF2_FlushType before_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool final)
{
    (void)data, (void)type, (void)location, (void)caller, (void) final;
    return OTF2_FLUSH;
}

// One chunk for each writer, which then stays in the cache. Refusing a second makes it flush.
struct chunk {
    bool is_in_use;
    uint64_t bytes[];
};

static void *lend_chunk(void *data, OTF2_FileType type, OTF2_LocationRef location, void **own,
                        uint64_t size)
{
    (void)data, (void)type, (void)location;
    struct chunk *chunk = *own;
    if (chunk && chunk->is_in_use)
        return NULL;
    if (!chunk)
        *own = chunk = g_malloc(sizeof *chunk + size);
    chunk->is_in_use = true;
    return chunk->bytes;
}

static void take_chunk_back(void *data, OTF2_FileType type, OTF2_LocationRef location, void **own,
                            bool final)
{
    (void)data, (void)type, (void)location;
    if (final)
        g_clear_pointer(own, g_free);
    else if (*own)
        ((struct chunk *)*own)->is_in_use = false;
}

// The longest definitions are a list of all locations and a thread's table of regions.
static uint64_t definition_chunk_size(const struct run *run)
{
    enum {
        BYTES_PER_ENTRY = 10,
        ROWS_PER_SITE = 8,
    };
    uint64_t entries = run->thread_count + ROWS_PER_SITE * run->recording->site_count;
    return MIN(OTF2_CHUNK_SIZE_MAX, OTF2_CHUNK_SIZE_MIN + BYTES_PER_ENTRY * entries);
}

static void open_archive(struct trace *trace)
{
    static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = before_flush};
    static const OTF2_MemoryCallbacks memory = {lend_chunk, take_chunk_back};
    trace->archive = OTF2_Archive_Open(trace->folder, NAME, OTF2_FILEMODE_WRITE,
                                       OTF2_CHUNK_SIZE_MIN, definition_chunk_size(trace->run),
                                       OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(trace->archive, &flushing, NULL);
    OTF2_Archive_SetMemoryCallbacks(trace->archive, &memory, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(trace->archive);
    OTF2_Pthread_Archive_SetLockingCallbacks(trace->archive, NULL);
    OTF2_Archive_SetCreator(trace->archive, "ompscope " OMPSCOPE_VERSION);
    if (!archive_has_failed())
        OTF2_Archive_OpenEvtFiles(trace->archive);
}

struct trace *trace_begin(const struct run *run)
{
    archive_error = OTF2_SUCCESS;
    OTF2_Error_RegisterCallback(on_error, NULL);
    struct trace *trace = g_new0(struct trace, 1);
    trace->run = run;
    trace->locations = g_new0(struct location, location_count(run));
    trace->start = run_start_unix_ns(run);
    trace->end = trace->start + moment_ns(&run->timebase, run->timeline_end);
    trace->canvas = events_canvas(trace);
    // Reports take turns, so whatever is there is a killed one's.
    trace->folder = g_build_filename(run->recording->results, "." NAME "-unfinished", NULL);
    remove_tree(trace->folder);
    if (mkdir(trace->folder, 0777) == 0)
        open_archive(trace);
    else
        trace->folder_error = errno;
    return trace;
}

const struct canvas *trace_canvas(const struct trace *trace)
{
    return trace->archive && !archive_has_failed() ? &trace->canvas : NULL;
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

// 0, or an errno. The anchor file goes last, so there is never one without the rest.
static int move_into_place(const struct trace *trace)
{
    static const char *const names[] = {NAME, NAME ".def", NAME ".otf2"};
    const char *results = trace->run->recording->results;
    for (size_t i = G_N_ELEMENTS(names); i-- > 0;) {
        g_autofree char *old = g_build_filename(results, names[i], NULL);
        remove_tree(old);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *from = g_build_filename(trace->folder, names[i], NULL);
        g_autofree char *to = g_build_filename(results, names[i], NULL);
        if (rename(from, to) != 0)
            return errno;
    }
    return 0;
}

bool trace_finish(struct trace *trace, const struct profile *profile, GError **error)
{
    if (trace_canvas(trace)) {
        if (!trace->run->thread_count)
            OTF2_Archive_CloseEvtWriter(trace->archive,
                                        OTF2_Archive_GetEvtWriter(trace->archive, 0));
        OTF2_Archive_CloseEvtFiles(trace->archive);
        definitions_write(trace, profile);
        set_properties(trace, profile);
    }
    // The library does not survive closing a file that it could not write.
    if (trace_canvas(trace))
        OTF2_Archive_Close(trace->archive);
    int cause =
        trace->folder_error || archive_has_failed() ? trace->folder_error : move_into_place(trace);
    bool is_written = !cause && !archive_has_failed();
    if (!is_written)
        g_set_error_literal(error, REPORT_ERROR, 0,
                            cause ? g_strerror(cause) : OTF2_Error_GetDescription(archive_error));
    remove_tree(trace->folder);
    for (size_t i = 0; i < trace->run->thread_count; i++)
        g_free(trace->locations[i].row_keys);
    g_free(trace->locations);
    g_free(trace->folder);
    g_free(trace);
    return is_written;
}
