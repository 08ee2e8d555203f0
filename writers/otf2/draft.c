#include "otf2/draft.h"

#include "load/recording.h"
#include "support/files.h"

#include <errno.h>
#include <otf2/OTF2_Pthread_Locks.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

_Atomic OTF2_ErrorCode archive_error;

// The library puts this into an archive's id. libc's own looks up the host's name, and on a node
// that can't reach its name server the program's exit would wait for that.
long gethostid(void)
{
    return (long)g_str_hash(g_get_host_name());
}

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

void archive_watch_errors(void)
{
    archive_error = OTF2_SUCCESS;
    OTF2_Error_RegisterCallback(on_error, NULL);
}

static OTF2_Archive *open_archive(const char *folder, uint64_t entries)
{
    enum {
        BYTES_PER_ENTRY = 10,
    };
    static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = before_flush};
    static const OTF2_MemoryCallbacks memory = {lend_chunk, take_chunk_back};
    OTF2_Archive *archive =
        OTF2_Archive_Open(folder, ARCHIVE_NAME, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                          MIN(OTF2_CHUNK_SIZE_MAX, OTF2_CHUNK_SIZE_MIN + BYTES_PER_ENTRY * entries),
                          OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetMemoryCallbacks(archive, &memory, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Pthread_Archive_SetLockingCallbacks(archive, NULL);
    OTF2_Archive_SetCreator(archive, "ompscope " OMPSCOPE_VERSION);
    return archive;
}

struct draft draft_open(const char *results, uint64_t entries)
{
    archive_watch_errors();
    // Reports take turns, so whatever is there is a killed one's.
    struct draft draft = {.results = results,
                          .folder =
                              g_build_filename(results, "." ARCHIVE_NAME "-unfinished", NULL)};
    remove_tree(draft.folder);
    if (mkdir(draft.folder, 0777) == 0)
        draft.archive = open_archive(draft.folder, entries);
    else
        draft.error = errno;
    return draft;
}

bool draft_is_good(const struct draft *draft)
{
    return draft->archive && !draft->error && !archive_has_failed();
}

// 0, or an errno. The anchor file goes last, so there is never one without the rest.
static int move_into_place(const struct draft *draft)
{
    static const char *const names[] = {ARCHIVE_NAME, ARCHIVE_NAME ".def", ARCHIVE_NAME ".otf2"};
    for (size_t i = G_N_ELEMENTS(names); i-- > 0;) {
        g_autofree char *old = g_build_filename(draft->results, names[i], NULL);
        remove_tree(old);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *from = g_build_filename(draft->folder, names[i], NULL);
        g_autofree char *to = g_build_filename(draft->results, names[i], NULL);
        if (rename(from, to) != 0)
            return errno;
    }
    return 0;
}

// The library does not survive closing a file that it could not write.
static void close_archive(const struct draft *draft)
{
    if (draft_is_good(draft))
        OTF2_Archive_Close(draft->archive);
}

static void remove_folder(struct draft *draft)
{
    remove_tree(draft->folder);
    g_clear_pointer(&draft->folder, g_free);
}

void draft_discard(struct draft *draft)
{
    if (!draft->folder)
        return;
    close_archive(draft);
    remove_folder(draft);
}

bool draft_finish(struct draft *draft, GError **error)
{
    close_archive(draft);
    if (draft_is_good(draft))
        draft->error = move_into_place(draft);
    bool is_written = draft_is_good(draft);
    if (!is_written)
        g_set_error_literal(error, REPORT_ERROR, 0,
                            draft->error ? g_strerror(draft->error)
                                         : OTF2_Error_GetDescription(archive_error));
    remove_folder(draft);
    return is_written;
}

void archive_map(OTF2_DefWriter *writer, OTF2_MappingType type, const uint32_t *numbers,
                 uint32_t count)
{
    // NULL if each keeps its number.
    OTF2_IdMap *map = count ? OTF2_IdMap_CreateFromUint32Array(count, numbers, true) : NULL;
    if (map) {
        OTF2_DefWriter_WriteMappingTable(writer, type, map);
        OTF2_IdMap_Free(map);
    }
}
