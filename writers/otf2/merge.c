#include "otf2/merge.h"

#include "load/recording.h"
#include "otf2/draft.h"
#include "otf2/renumbering.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

// The job's trace has such events complete if every process's has.
static const char *const claims[] = {"OTF2::THREAD_FORK_JOIN_EVENT_COMPLETE",
                                     "OTF2::THREAD_LOCK_EVENT_COMPLETE",
                                     "OTF2::THREAD_CREATE_WAIT_EVENT_COMPLETE"};

struct merging {
    const char *job;
    struct draft draft;
    struct renumbering *numbers;
    bool is_denied[G_N_ELEMENTS(claims)];
};

// NULL if the process has no archive.
static OTF2_Reader *open_part(const char *job, const struct job_process *process)
{
    g_autofree char *anchor = g_build_filename(job, process->folder, ARCHIVE_NAME ".otf2", NULL);
    OTF2_Reader *reader =
        g_file_test(anchor, G_FILE_TEST_IS_REGULAR) ? OTF2_Reader_Open(anchor) : NULL;
    if (reader)
        OTF2_Reader_SetSerialCollectiveCallbacks(reader);
    return reader;
}

bool trace_has_part(const char *job, const struct job_process *process)
{
    archive_watch_errors();
    OTF2_Reader *reader = open_part(job, process);
    if (!reader)
        return false;
    uint64_t locations = 0, files = 0;
    OTF2_Reader_GetNumberOfLocations(reader, &locations);
    OTF2_Reader_Close(reader);
    g_autofree char *folder = g_build_filename(job, process->folder, ARCHIVE_NAME, NULL);
    g_autofree char *definitions = g_strconcat(folder, ".def", NULL);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    while (entries && g_dir_read_name(entries))
        files++;
    // Each location has its events and its tables.
    return files >= 2 * locations && g_file_test(definitions, G_FILE_TEST_IS_REGULAR);
}

// The longest definitions are the list of all locations, and the tables of one. 0 without any.
static uint64_t count_entries(const char *job, const GArray *processes)
{
    uint64_t locations = 0, longest_table = 0;
    for (guint i = 0; i < processes->len; i++) {
        OTF2_Reader *reader = open_part(job, &g_array_index(processes, struct job_process, i));
        if (!reader)
            continue;
        uint64_t count = 0, definitions = 0, event_chunk = 0, chunk = 0;
        OTF2_Reader_GetNumberOfLocations(reader, &count);
        OTF2_Reader_GetNumberOfGlobalDefinitions(reader, &definitions);
        OTF2_Reader_GetChunkSize(reader, &event_chunk, &chunk);
        OTF2_Reader_Close(reader);
        locations += count;
        longest_table = MAX(longest_table, definitions + chunk - MIN(chunk, OTF2_CHUNK_SIZE_MIN));
    }
    return locations + longest_table;
}

// A location's tables, from the numbers in its events to those of the job's archive.
struct mapping {
    const struct renumbering *numbers;
    GArray *own[OTF2_MAPPING_MAX]; // where it had one already
    OTF2_MappingType type;         // being read
};

static void compose_entry(uint64_t in_events, uint64_t in_process, void *data)
{
    const struct mapping *mapping = data;
    const GArray *table = renumbering_table(mapping->numbers, mapping->type);
    GArray *own = mapping->own[mapping->type];
    if (in_process >= table->len || in_events >= G_MAXINT32 / sizeof(uint32_t))
        return;
    g_array_set_size(own, MAX(own->len, (guint)in_events + 1));
    g_array_index(own, uint32_t, in_events) = g_array_index(table, uint32_t, in_process);
}

// A number that the table leaves out is the process's own.
static OTF2_CallbackCode on_table(void *data, OTF2_MappingType type, const OTF2_IdMap *map)
{
    struct mapping *mapping = data;
    const GArray *table =
        type < OTF2_MAPPING_MAX ? renumbering_table(mapping->numbers, type) : NULL;
    if (table && !mapping->own[type]) {
        mapping->type = type;
        mapping->own[type] = g_array_copy((GArray *)table);
        OTF2_IdMap_Traverse(map, compose_entry, mapping);
    }
    return OTF2_CALLBACK_SUCCESS;
}

static void read_tables(OTF2_Reader *reader, OTF2_LocationRef location, struct mapping *mapping)
{
    OTF2_DefReader *source = OTF2_Reader_GetDefReader(reader, location);
    if (!source)
        return;
    OTF2_DefReaderCallbacks *callbacks = OTF2_DefReaderCallbacks_New();
    OTF2_DefReaderCallbacks_SetMappingTableCallback(callbacks, on_table);
    OTF2_DefReader_SetCallbacks(source, callbacks, mapping);
    OTF2_DefReaderCallbacks_Delete(callbacks);
    OTF2_Reader_ReadAllLocalDefinitions(reader, source, &(uint64_t){0});
    OTF2_Reader_CloseDefReader(reader, source);
}

static void map_location(const struct merging *merging, OTF2_Reader *reader, OTF2_LocationRef old)
{
    struct mapping mapping = {.numbers = merging->numbers};
    read_tables(reader, old, &mapping);
    OTF2_DefWriter *writer = OTF2_Archive_GetDefWriter(merging->draft.archive,
                                                       renumbered_location(merging->numbers, old));
    for (int type = 0; type < OTF2_MAPPING_MAX; type++) {
        g_autoptr(GArray) own = mapping.own[type];
        const GArray *table =
            own ? own : renumbering_table(merging->numbers, (OTF2_MappingType)type);
        if (table)
            archive_map(writer, (OTF2_MappingType)type, (const uint32_t *)(void *)table->data,
                        table->len);
    }
    if (!archive_has_failed())
        OTF2_Archive_CloseDefWriter(merging->draft.archive, writer);
}

// 0, or an errno. A symbolic link is right once the draft has moved into place.
static int share_events(const struct merging *merging, const struct job_process *process,
                        OTF2_LocationRef old)
{
    g_autofree char *file =
        g_strdup_printf("%s/" ARCHIVE_NAME "/%" PRIu64 ".evt", process->folder, old);
    g_autofree char *from = g_build_filename(merging->job, file, NULL);
    g_autofree char *relative = g_build_filename("..", file, NULL);
    g_autofree char *to =
        g_strdup_printf("%s/" ARCHIVE_NAME "/%" PRIu64 ".evt", merging->draft.folder,
                        renumbered_location(merging->numbers, old));
    return link(from, to) == 0 || (errno != ENOENT && symlink(relative, to) == 0) ? 0 : errno;
}

static void add_process(struct merging *merging, const struct job_process *process)
{
    OTF2_Reader *reader = open_part(merging->job, process);
    if (!reader)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(claims); i++) {
        bool is_claimed = false;
        OTF2_Reader_GetBoolProperty(reader, claims[i], &is_claimed);
        merging->is_denied[i] |= !is_claimed;
    }
    if (!renumbering_add(merging->numbers, reader, process->name))
        merging->draft.error = EBADMSG;
    const GArray *locations = renumbering_locations(merging->numbers);
    OTF2_Reader_OpenDefFiles(reader);
    for (guint i = 0; i < locations->len && draft_is_good(&merging->draft); i++) {
        map_location(merging, reader, g_array_index(locations, OTF2_LocationRef, i));
        merging->draft.error =
            share_events(merging, process, g_array_index(locations, OTF2_LocationRef, i));
    }
    OTF2_Reader_CloseDefFiles(reader);
    OTF2_Reader_Close(reader);
}

static void write_archive(struct merging *merging, const GArray *processes, uint64_t start,
                          uint64_t length)
{
    OTF2_Archive *archive = merging->draft.archive;
    OTF2_GlobalDefWriter *writer = OTF2_Archive_GetGlobalDefWriter(archive);
    OTF2_GlobalDefWriter_WriteClockProperties(writer, G_USEC_PER_SEC * 1000, start, length, start);
    merging->numbers = renumbering_new(writer);
    OTF2_Archive_OpenDefFiles(archive);
    for (guint i = 0; i < processes->len && draft_is_good(&merging->draft); i++)
        add_process(merging, &g_array_index(processes, struct job_process, i));
    OTF2_Archive_CloseDefFiles(archive);
    renumbering_finish(merging->numbers);
    for (size_t i = 0; i < G_N_ELEMENTS(claims); i++)
        OTF2_Archive_SetBoolProperty(archive, claims[i], !merging->is_denied[i], false);
}

bool trace_merge(const char *job, const GArray *processes, uint64_t start, uint64_t length,
                 GError **error)
{
    archive_watch_errors();
    uint64_t entries = count_entries(job, processes);
    if (!entries) {
        g_set_error_literal(error, REPORT_ERROR, 0, "no process has a timeline");
        return false;
    }
    struct merging merging = {.job = job, .draft = draft_open(job, entries)};
    if (draft_is_good(&merging.draft))
        write_archive(&merging, processes, start, length);
    return draft_finish(&merging.draft, error);
}
