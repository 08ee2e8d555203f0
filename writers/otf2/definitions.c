// Writes what the events refer to.
#include "otf2/devices.h"
#include "support/tables.h"

enum {
    NS_PER_SECOND = 1000000000,
    LONGEST_STRING = 32768,
    PROCESS = 0,
    HOST = 0,
    EVERY_THREAD = 0, // a group; each team's has the team's id
};

struct definer {
    const struct trace *trace;
    const struct profile *profile;
    OTF2_GlobalDefWriter *writer;
    GHashTable *strings;
    GHashTable *regions;   // by name, file and function
    struct table row_keys; // of struct known_row
};

struct known_row {
    uint64_t key;
    uint32_t region_after; // its id + 1
};

// Returns whether `text` was new. Takes `text` over.
static bool intern(GHashTable *known, char *text, uint32_t *id)
{
    void *found;
    bool is_new = !g_hash_table_lookup_extended(known, text, NULL, &found);
    *id = is_new ? g_hash_table_size(known) : GPOINTER_TO_UINT(found);
    g_hash_table_replace(known, text, GUINT_TO_POINTER(*id));
    return is_new;
}

G_GNUC_PRINTF(2, 3) static OTF2_StringRef string(struct definer *definer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *bytes = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *text = g_utf8_make_valid(bytes, (gssize)MIN(strlen(bytes), LONGEST_STRING));
    OTF2_StringRef id;
    if (intern(definer->strings, text, &id))
        OTF2_GlobalDefWriter_WriteString(definer->writer, id, text);
    return id;
}

static OTF2_RegionRole role_of(enum kind kind)
{
    static const OTF2_RegionRole by_directive[] = {
        [DIRECTIVE_OTHER] = OTF2_REGION_ROLE_CODE,
        [DIRECTIVE_PARALLEL] = OTF2_REGION_ROLE_PARALLEL,
        [DIRECTIVE_TEAMS] = OTF2_REGION_ROLE_PARALLEL,
        [DIRECTIVE_LOOP] = OTF2_REGION_ROLE_LOOP,
        [DIRECTIVE_SECTIONS] = OTF2_REGION_ROLE_SECTIONS,
        [DIRECTIVE_SINGLE] = OTF2_REGION_ROLE_SINGLE,
        [DIRECTIVE_MASKED] = OTF2_REGION_ROLE_MASTER,
        [DIRECTIVE_TASK] = OTF2_REGION_ROLE_TASK,
        [DIRECTIVE_TASKLOOP] = OTF2_REGION_ROLE_LOOP,
        [DIRECTIVE_TASKWAIT] = OTF2_REGION_ROLE_TASK_WAIT,
        [DIRECTIVE_TASKGROUP] = OTF2_REGION_ROLE_TASK_WAIT,
        [DIRECTIVE_BARRIER] = OTF2_REGION_ROLE_BARRIER,
        [DIRECTIVE_IMPLICIT_BARRIER] = OTF2_REGION_ROLE_IMPLICIT_BARRIER,
        [DIRECTIVE_CRITICAL] = OTF2_REGION_ROLE_CRITICAL,
        [DIRECTIVE_ORDERED] = OTF2_REGION_ROLE_ORDERED,
        [DIRECTIVE_LOCK] = OTF2_REGION_ROLE_WRAPPER,
        [DIRECTIVE_TARGET] = OTF2_REGION_ROLE_CODE,
        [DIRECTIVE_FLUSH] = OTF2_REGION_ROLE_FLUSH,
    };
    switch (kind) {
    case KIND_NONE:
    case KIND_TOOL:
    case KIND_HASHING:
        return OTF2_REGION_ROLE_ARTIFICIAL;
    case KIND_TASK_CREATE:
        return OTF2_REGION_ROLE_TASK_CREATE;
    case KIND_ATOMIC:
        return OTF2_REGION_ROLE_ATOMIC;
    case KIND_WORKSHARE:
        return OTF2_REGION_ROLE_WORKSHARE;
    case KIND_KERNEL:
    case KIND_DEVICE_KERNEL:
        return OTF2_REGION_ROLE_FUNCTION;
    case KIND_ALLOC:
        return OTF2_REGION_ROLE_ALLOCATE;
    case KIND_FREE:
        return OTF2_REGION_ROLE_DEALLOCATE;
    default:
        return kind_is_copy(kind) ? OTF2_REGION_ROLE_DATA_TRANSFER
                                  : by_directive[kinds[kind].directive];
    }
}

static char *region_name(const struct definer *definer, enum kind kind, unsigned site)
{
    if (kind == KIND_NONE)
        return g_path_get_basename(definer->profile->recording->info.program);
    return region_label(definer->profile->lines, kind, site);
}

static OTF2_RegionRef define_region(struct definer *definer, enum kind kind, unsigned site)
{
    const struct place *place = lines_at(definer->profile->lines, site);
    g_autofree char *name = region_name(definer, kind, site);
    OTF2_RegionRef id;
    if (intern(definer->regions, g_strjoin("\n", name, place->file, NULL), &id)) {
        OTF2_StringRef name_id = string(definer, "%s", name);
        OTF2_StringRef function = string(definer, "%s", place->function);
        OTF2_StringRef file =
            *place->file ? string(definer, "%s", place->file) : OTF2_UNDEFINED_STRING;
        OTF2_Paradigm paradigm = kind == KIND_NONE || kind == KIND_USER ? OTF2_PARADIGM_USER
                                 : kind == KIND_TOOL || kind == KIND_HASHING
                                     ? OTF2_PARADIGM_MEASUREMENT_SYSTEM
                                     : OTF2_PARADIGM_OPENMP;
        OTF2_GlobalDefWriter_WriteRegion(definer->writer, id, name_id, name_id, function,
                                         role_of(kind), paradigm, OTF2_REGION_FLAG_NONE, file,
                                         place->line, place->line);
    }
    return id;
}

// Rows that are never entered stand for the program.
static OTF2_RegionRef region_for(struct definer *definer, uint64_t key)
{
    if (!kinds[row_kind(key)].region)
        key = row_key(KIND_NONE, SITE_NONE);
    struct known_row *known = tables_entry(&definer->row_keys, key);
    if (!known->region_after)
        known->region_after = 1 + define_region(definer, row_kind(key), row_site(key));
    return known->region_after - 1;
}

static void map_regions(struct definer *definer, size_t index)
{
    const struct location *location = &definer->trace->locations[index];
    OTF2_Archive *archive = definer->trace->archive;
    g_autofree uint32_t *regions = g_new(uint32_t, location->row_count);
    for (uint32_t row = 0; row < location->row_count; row++)
        regions[row] = region_for(definer, location->row_keys[row]);
    for (uint32_t i = 0; i <= location->lane_count && !archive_has_failed(); i++) {
        OTF2_DefWriter *writer = OTF2_Archive_GetDefWriter(
            archive, i ? location->lanes[i - 1].id : location_id(definer->trace->run, index));
        archive_map(writer, OTF2_MAPPING_REGION, regions, location->row_count);
        OTF2_Archive_CloseDefWriter(archive, writer);
    }
}

static void define_locations(struct definer *definer)
{
    const struct run *run = definer->trace->run;
    const struct process_info *info = &run->recording->info;
    OTF2_StringRef host = string(definer, "%s", info->host), node = string(definer, "node");
    OTF2_GlobalDefWriter_WriteSystemTreeNode(definer->writer, HOST, host, node,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(definer->writer, HOST,
                                                   OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
    OTF2_GlobalDefWriter_WriteLocationGroup(definer->writer, PROCESS, string(definer, "Process"),
                                            OTF2_LOCATION_GROUP_TYPE_PROCESS, HOST,
                                            OTF2_UNDEFINED_LOCATION_GROUP);
    g_autofree uint64_t *ids = g_new(uint64_t, location_count(run));
    for (size_t i = 0; i < location_count(run); i++) {
        ids[i] = location_id(run, i);
        bool is_helper = i < run->thread_count && run->threads[i].replay->is.is_helper;
        OTF2_StringRef name =
            string(definer, "%s thread %u", is_helper ? "Hidden helper" : "OMP", (uint32_t)ids[i]);
        OTF2_GlobalDefWriter_WriteLocation(definer->writer, ids[i], name,
                                           OTF2_LOCATION_TYPE_CPU_THREAD,
                                           definer->trace->locations[i].events, PROCESS);
    }
    OTF2_GlobalDefWriter_WriteGroup(definer->writer, EVERY_THREAD,
                                    string(definer, "OpenMP threads"),
                                    OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_OPENMP,
                                    OTF2_GROUP_FLAG_NONE, (uint32_t)location_count(run), ids);
}

static void define_teams(struct definer *definer, const GPtrArray *teams)
{
    for (guint i = 0; i < teams->len; i++) {
        const struct team *team = teams->pdata[i];
        g_autofree uint64_t *members = g_new(uint64_t, team->size);
        for (uint32_t rank = 0; rank < team->size; rank++)
            members[rank] = team->threads[rank];
        OTF2_StringRef name = string(definer, "Thread team %u", i);
        OTF2_GlobalDefWriter_WriteGroup(definer->writer, team->id, name, OTF2_GROUP_TYPE_COMM_GROUP,
                                        OTF2_PARADIGM_OPENMP, OTF2_GROUP_FLAG_NONE, team->size,
                                        members);
        OTF2_GlobalDefWriter_WriteComm(definer->writer, team->id - 1, name, team->id,
                                       team->parent ? team->parent - 1 : OTF2_UNDEFINED_COMM,
                                       OTF2_COMM_FLAG_NONE);
    }
}

static OTF2_LocationGroupRef group_of_device(struct definer *definer, GHashTable *groups,
                                             uint32_t device)
{
    uint32_t index;
    if (intern(groups, g_strdup_printf("%u", device), &index))
        OTF2_GlobalDefWriter_WriteLocationGroup(
            definer->writer, PROCESS + 1 + index, string(definer, "Device %u", device),
            OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, HOST, PROCESS);
    return PROCESS + 1 + index;
}

static void define_lanes(struct definer *definer)
{
    const struct trace *trace = definer->trace;
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t thread = 0; thread < trace->run->thread_count; thread++)
        for (uint32_t i = 0; i < trace->locations[thread].lane_count; i++) {
            const struct lane *lane = &trace->locations[thread].lanes[i];
            OTF2_LocationGroupRef group = group_of_device(definer, groups, lane->device);
            OTF2_StringRef name = string(
                definer, "Device %u, %s %u", lane->device, lane->stream ? "stream" : "for thread",
                (uint32_t)(lane->stream ? lane->stream->number : location_id(trace->run, thread)));
            OTF2_GlobalDefWriter_WriteLocation(definer->writer, lane->id, name,
                                               OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, lane->events,
                                               group);
        }
}

// Its groups and communicator follow those of the teams. OTF2 3.0 has no paradigm for offload,
// and that of OpenMP has its list of locations already.
static void define_window(struct definer *definer, const GArray *locations, uint32_t teams)
{
    OTF2_GlobalDefWriter *writer = definer->writer;
    OTF2_StringRef name = string(definer, "OpenMP target");
    uint64_t *ranks = g_new(uint64_t, locations->len);
    for (guint i = 0; i < locations->len; i++)
        ranks[i] = i;
    OTF2_GlobalDefWriter_WriteGroup(writer, teams + 1, name, OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                    OTF2_PARADIGM_HARDWARE, OTF2_GROUP_FLAG_NONE, locations->len,
                                    &g_array_index(locations, uint64_t, 0));
    OTF2_GlobalDefWriter_WriteGroup(writer, teams + 2, name, OTF2_GROUP_TYPE_COMM_GROUP,
                                    OTF2_PARADIGM_HARDWARE, OTF2_GROUP_FLAG_NONE, locations->len,
                                    ranks);
    OTF2_GlobalDefWriter_WriteComm(writer, teams, name, teams + 2, OTF2_UNDEFINED_COMM,
                                   OTF2_COMM_FLAG_NONE);
    OTF2_GlobalDefWriter_WriteRmaWin(writer, DEVICE_WINDOW, name, teams, OTF2_RMA_WIN_FLAG_NONE);
    g_free(ranks);
}

static void define_attribute(struct definer *definer, OTF2_AttributeRef id, OTF2_Type type,
                             const char *name, const char *meaning)
{
    OTF2_StringRef name_id = string(definer, "%s", name);
    OTF2_GlobalDefWriter_WriteAttribute(definer->writer, id, name_id,
                                        string(definer, "%s", meaning), type);
}

static void define_counters(struct definer *definer, const struct counts *counts)
{
    OTF2_MetricMemberRef members[COUNTER_LIMIT];
    for (unsigned i = 0; i < counts->count; i++) {
        OTF2_StringRef name = string(definer, "%s", counts->names[i]);
        OTF2_GlobalDefWriter_WriteMetricMember(definer->writer, members[i] = i, name, name,
                                               OTF2_METRIC_TYPE_PAPI, OTF2_METRIC_ACCUMULATED_START,
                                               OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0,
                                               string(definer, "#"));
    }
    if (counts->count)
        OTF2_GlobalDefWriter_WriteMetricClass(definer->writer, COUNTERS_METRIC,
                                              (uint8_t)counts->count, members,
                                              OTF2_METRIC_SYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
}

void definitions_write(const struct trace *trace, const struct profile *profile)
{
    g_autoptr(GHashTable) strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) regions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct definer definer = {.trace = trace,
                              .profile = profile,
                              .writer = OTF2_Archive_GetGlobalDefWriter(trace->archive),
                              .strings = strings,
                              .regions = regions};
    tables_start(&definer.row_keys, sizeof(struct known_row));
    OTF2_GlobalDefWriter_WriteClockProperties(definer.writer, NS_PER_SECOND, trace->start,
                                              trace->end - trace->start, trace->start);
    OTF2_GlobalDefWriter_WriteParadigm(definer.writer, OTF2_PARADIGM_OPENMP,
                                       string(&definer, "OpenMP"),
                                       OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN);
    define_attribute(&definer, ATTRIBUTE_UNFINISHED, OTF2_TYPE_UINT8, "unfinished",
                     "The region was still open when the records ended");
    define_attribute(&definer, ATTRIBUTE_CRITICAL_PATH, OTF2_TYPE_UINT8, "critical path",
                     "The task is on the heaviest path through the task graph");
    define_attribute(&definer, ATTRIBUTE_CONSTRUCT, OTF2_TYPE_REGION, "construct",
                     "The target region that launched the kernel");
    define_counters(&definer, &profile->counts);
    define_locations(&definer);
    define_lanes(&definer);
    define_teams(&definer, trace->run->join->teams);
    if (trace->window_ranks)
        define_window(&definer, trace->window_ranks, trace->run->join->teams->len);
    OTF2_Archive_OpenDefFiles(trace->archive);
    for (size_t i = 0; i < location_count(trace->run) && !archive_has_failed(); i++)
        map_regions(&definer, i);
    OTF2_Archive_CloseDefFiles(trace->archive);
    table_free(&definer.row_keys);
}
