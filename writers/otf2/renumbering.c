#include "otf2/renumbering.h"

// The kinds of definition that have a mapping type, and then these.
enum {
    SYSTEM_NODE = OTF2_MAPPING_MAX,
    METRIC_MEMBER,
    PARADIGM,
    KINDS,
};

enum {
    PARADIGMS = UINT8_MAX + 1,
    LARGEST_NUMBER = 1 << 26,
};

// A group of ranks indexes the list of all its paradigm's locations, which must come first. So
// groups, and what refers to them, are written last.
struct group {
    OTF2_StringRef name;
    OTF2_GroupType type;
    OTF2_Paradigm paradigm;
    OTF2_GroupFlag flags;
    GArray *members;
};

struct comm {
    OTF2_StringRef name;
    OTF2_GroupRef group;
    OTF2_CommRef parent;
    OTF2_CommFlag flags;
};

struct window {
    OTF2_StringRef name;
    OTF2_CommRef comm;
    OTF2_RmaWinFlag flags;
};

struct renumbering {
    OTF2_GlobalDefWriter *writer;
    GHashTable *known[KINDS]; // by content, for what processes share
    uint32_t location_groups;
    GArray *groups, *comms, *windows;
    struct group everyone[PARADIGMS];

    // Of the current archive.
    uint64_t process, records;
    const char *name;
    GArray *tables[KINDS], *locations;
    uint64_t first_rank[PARADIGMS];
    bool has_new_node, has_strings_in_events, is_damaged;
};

static uint32_t new_number(struct renumbering *merged, int kind, uint32_t old)
{
    const GArray *table = merged->tables[kind];
    merged->is_damaged |= old != OTF2_UNDEFINED_UINT32 && old >= table->len;
    return old < table->len ? g_array_index(table, uint32_t, old) : OTF2_UNDEFINED_UINT32;
}

static uint32_t new_string(struct renumbering *merged, OTF2_StringRef old)
{
    return new_number(merged, OTF2_MAPPING_STRING, old);
}

static void renumber(struct renumbering *merged, int kind, uint32_t old, uint32_t new)
{
    GArray *table = merged->tables[kind];
    merged->is_damaged |= old >= LARGEST_NUMBER;
    if (old >= LARGEST_NUMBER)
        return;
    g_array_set_size(table, MAX(table->len, old + 1));
    g_array_index(table, uint32_t, old) = new;
}

// Returns whether no archive has had this content yet. Takes `content` over.
static bool intern(struct renumbering *merged, int kind, char *content, uint32_t *new)
{
    void *found;
    bool is_new = !g_hash_table_lookup_extended(merged->known[kind], content, NULL, &found);
    *new = is_new ? g_hash_table_size(merged->known[kind]) : GPOINTER_TO_UINT(found);
    g_hash_table_insert(merged->known[kind], content, GUINT_TO_POINTER(*new));
    return is_new;
}

// The same, and renumbers `*self`.
static bool share(struct renumbering *merged, int kind, uint32_t *self, char *content)
{
    uint32_t old = *self;
    bool is_new = intern(merged, kind, content, self);
    renumber(merged, kind, old, *self);
    return is_new;
}

static OTF2_StringRef define_string(struct renumbering *merged, const char *text)
{
    OTF2_StringRef new;
    if (intern(merged, OTF2_MAPPING_STRING, g_strdup(text), &new))
        OTF2_GlobalDefWriter_WriteString(merged->writer, new, text);
    return new;
}

static OTF2_CallbackCode counted(struct renumbering *merged)
{
    merged->records++;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_clock(void *merged, uint64_t resolution, uint64_t start,
                                  uint64_t length, uint64_t realtime)
{
    (void)resolution, (void)start, (void)length, (void)realtime;
    return counted(merged);
}

static OTF2_CallbackCode on_string(void *merged, OTF2_StringRef self, const char *text)
{
    renumber(merged, OTF2_MAPPING_STRING, self, define_string(merged, text));
    return counted(merged);
}

static OTF2_CallbackCode on_paradigm(void *data, OTF2_Paradigm paradigm, OTF2_StringRef name,
                                     OTF2_ParadigmClass class)
{
    struct renumbering *merged = data;
    if (intern(merged, PARADIGM, g_strdup_printf("%u", paradigm), &(uint32_t){0}))
        OTF2_GlobalDefWriter_WriteParadigm(merged->writer, paradigm, new_string(merged, name),
                                           class);
    return counted(merged);
}

static OTF2_CallbackCode on_attribute(void *data, OTF2_AttributeRef self, OTF2_StringRef name,
                                      OTF2_StringRef description, OTF2_Type type)
{
    struct renumbering *merged = data;
    name = new_string(merged, name);
    merged->has_strings_in_events |= type == OTF2_TYPE_STRING;
    if (share(merged, OTF2_MAPPING_ATTRIBUTE, &self, g_strdup_printf("%u %u", name, type)))
        OTF2_GlobalDefWriter_WriteAttribute(merged->writer, self, name,
                                            new_string(merged, description), type);
    return counted(merged);
}

// Every host lies below node 0, the job.
static OTF2_CallbackCode on_node(void *data, OTF2_SystemTreeNodeRef self, OTF2_StringRef name,
                                 OTF2_StringRef class, OTF2_SystemTreeNodeRef parent)
{
    struct renumbering *merged = data;
    name = new_string(merged, name);
    parent =
        parent == OTF2_UNDEFINED_SYSTEM_TREE_NODE ? 0 : new_number(merged, SYSTEM_NODE, parent);
    merged->has_new_node =
        share(merged, SYSTEM_NODE, &self, g_strdup_printf("%u %u", name, parent));
    if (merged->has_new_node)
        OTF2_GlobalDefWriter_WriteSystemTreeNode(merged->writer, self, name,
                                                 new_string(merged, class), parent);
    return counted(merged);
}

static OTF2_CallbackCode on_node_domain(void *data, OTF2_SystemTreeNodeRef node,
                                        OTF2_SystemTreeDomain domain)
{
    struct renumbering *merged = data;
    if (merged->has_new_node)
        OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(
            merged->writer, new_number(merged, SYSTEM_NODE, node), domain);
    return counted(merged);
}

static OTF2_CallbackCode on_location_group(void *data, OTF2_LocationGroupRef self,
                                           OTF2_StringRef name, OTF2_LocationGroupType type,
                                           OTF2_SystemTreeNodeRef node,
                                           OTF2_LocationGroupRef creator)
{
    struct renumbering *merged = data;
    name = type == OTF2_LOCATION_GROUP_TYPE_PROCESS ? define_string(merged, merged->name)
                                                    : new_string(merged, name);
    renumber(merged, OTF2_MAPPING_LOCATION_GROUP, self, merged->location_groups);
    OTF2_GlobalDefWriter_WriteLocationGroup(
        merged->writer, merged->location_groups++, name, type,
        new_number(merged, SYSTEM_NODE, node),
        new_number(merged, OTF2_MAPPING_LOCATION_GROUP, creator));
    return counted(merged);
}

OTF2_LocationRef renumbered_location(const struct renumbering *merged, OTF2_LocationRef old)
{
    return merged->process << 32 | (uint32_t)old;
}

static OTF2_CallbackCode on_location(void *data, OTF2_LocationRef self, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef group)
{
    struct renumbering *merged = data;
    g_array_append_val(merged->locations, self);
    OTF2_GlobalDefWriter_WriteLocation(merged->writer, renumbered_location(merged, self),
                                       new_string(merged, name), type, events,
                                       new_number(merged, OTF2_MAPPING_LOCATION_GROUP, group));
    return counted(merged);
}

static OTF2_CallbackCode on_region(void *data, OTF2_RegionRef self, OTF2_StringRef name,
                                   OTF2_StringRef canonical_name, OTF2_StringRef description,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t first_line,
                                   uint32_t last_line)
{
    struct renumbering *merged = data;
    name = new_string(merged, name);
    file = new_string(merged, file);
    if (share(merged, OTF2_MAPPING_REGION, &self, g_strdup_printf("%u %u %u", name, file, role)))
        OTF2_GlobalDefWriter_WriteRegion(
            merged->writer, self, name, new_string(merged, canonical_name),
            new_string(merged, description), role, paradigm, flags, file, first_line, last_line);
    return counted(merged);
}

static OTF2_CallbackCode on_group(void *data, OTF2_GroupRef self, OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                                  uint32_t size, const uint64_t *members)
{
    struct renumbering *merged = data;
    bool has_ranks = type == OTF2_GROUP_TYPE_COMM_GROUP;
    bool is_everyone = type == OTF2_GROUP_TYPE_COMM_LOCATIONS;
    merged->is_damaged |= !has_ranks && !is_everyone && type != OTF2_GROUP_TYPE_LOCATIONS && size;
    struct group own = {0}, *group = is_everyone ? &merged->everyone[paradigm] : &own;
    if (!group->members)
        *group = (struct group){new_string(merged, name), type, paradigm, flags,
                                g_array_new(false, false, sizeof(uint64_t))};
    if (is_everyone)
        merged->first_rank[paradigm] = group->members->len;
    for (uint32_t i = 0; i < size; i++) {
        uint64_t member = has_ranks ? merged->first_rank[paradigm] + members[i]
                                    : renumbered_location(merged, members[i]);
        g_array_append_val(group->members, member);
    }
    if (!is_everyone) {
        renumber(merged, OTF2_MAPPING_GROUP, self, merged->groups->len);
        g_array_append_val(merged->groups, own);
    }
    return counted(merged);
}

static OTF2_CallbackCode on_comm(void *data, OTF2_CommRef self, OTF2_StringRef name,
                                 OTF2_GroupRef group, OTF2_CommRef parent, OTF2_CommFlag flags)
{
    struct renumbering *merged = data;
    struct comm comm = {new_string(merged, name), new_number(merged, OTF2_MAPPING_GROUP, group),
                        new_number(merged, OTF2_MAPPING_COMM, parent), flags};
    renumber(merged, OTF2_MAPPING_COMM, self, merged->comms->len);
    g_array_append_val(merged->comms, comm);
    return counted(merged);
}

static OTF2_CallbackCode on_window(void *data, OTF2_RmaWinRef self, OTF2_StringRef name,
                                   OTF2_CommRef comm, OTF2_RmaWinFlag flags)
{
    struct renumbering *merged = data;
    struct window window = {new_string(merged, name), new_number(merged, OTF2_MAPPING_COMM, comm),
                            flags};
    renumber(merged, OTF2_MAPPING_RMA_WIN, self, merged->windows->len);
    g_array_append_val(merged->windows, window);
    return counted(merged);
}

static OTF2_CallbackCode on_metric_member(void *data, OTF2_MetricMemberRef self,
                                          OTF2_StringRef name, OTF2_StringRef description,
                                          OTF2_MetricType type, OTF2_MetricMode mode,
                                          OTF2_Type value_type, OTF2_Base base, int64_t exponent,
                                          OTF2_StringRef unit)
{
    struct renumbering *merged = data;
    name = new_string(merged, name);
    if (share(merged, METRIC_MEMBER, &self, g_strdup_printf("%u %u %u", name, type, mode)))
        OTF2_GlobalDefWriter_WriteMetricMember(
            merged->writer, self, name, new_string(merged, description), type, mode, value_type,
            base, exponent, new_string(merged, unit));
    return counted(merged);
}

static OTF2_CallbackCode on_metric_class(void *data, OTF2_MetricRef self, uint8_t size,
                                         const OTF2_MetricMemberRef *old_members,
                                         OTF2_MetricOccurrence occurrence, OTF2_RecorderKind kind)
{
    struct renumbering *merged = data;
    OTF2_MetricMemberRef members[UINT8_MAX];
    GString *content = g_string_new("");
    g_string_printf(content, "%u %u", occurrence, kind);
    for (unsigned i = 0; i < size; i++) {
        members[i] = new_number(merged, METRIC_MEMBER, old_members[i]);
        g_string_append_printf(content, " %u", members[i]);
    }
    if (share(merged, OTF2_MAPPING_METRIC, &self, g_string_free(content, false)))
        OTF2_GlobalDefWriter_WriteMetricClass(merged->writer, self, size, members, occurrence,
                                              kind);
    return counted(merged);
}

static OTF2_CallbackCode on_metric_recorder(void *data, OTF2_MetricRef metric,
                                            OTF2_LocationRef recorder)
{
    struct renumbering *merged = data;
    OTF2_GlobalDefWriter_WriteMetricClassRecorder(merged->writer,
                                                  new_number(merged, OTF2_MAPPING_METRIC, metric),
                                                  renumbered_location(merged, recorder));
    return counted(merged);
}

static void listen_to(struct renumbering *merged, OTF2_GlobalDefReader *source)
{
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
#define ON(record, handler) OTF2_GlobalDefReaderCallbacks_Set##record##Callback(callbacks, handler)
    ON(ClockProperties, on_clock);
    ON(String, on_string);
    ON(Paradigm, on_paradigm);
    ON(Attribute, on_attribute);
    ON(SystemTreeNode, on_node);
    ON(SystemTreeNodeDomain, on_node_domain);
    ON(LocationGroup, on_location_group);
    ON(Location, on_location);
    ON(Region, on_region);
    ON(Group, on_group);
    ON(Comm, on_comm);
    ON(RmaWin, on_window);
    ON(MetricMember, on_metric_member);
    ON(MetricClass, on_metric_class);
    ON(MetricClassRecorder, on_metric_recorder);
#undef ON
    OTF2_GlobalDefReader_SetCallbacks(source, callbacks, merged);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
}

bool renumbering_add(struct renumbering *merged, OTF2_Reader *reader, const char *name)
{
    merged->process++;
    merged->name = name;
    merged->records = 0;
    g_array_set_size(merged->locations, 0);
    for (int kind = 0; kind < KINDS; kind++)
        g_array_set_size(merged->tables[kind], 0);
    OTF2_GlobalDefReader *source = OTF2_Reader_GetGlobalDefReader(reader);
    if (!source)
        return false;
    listen_to(merged, source);
    uint64_t records = 0;
    OTF2_ErrorCode status = OTF2_Reader_ReadAllGlobalDefinitions(reader, source, &records);
    OTF2_Reader_CloseGlobalDefReader(reader, source);
    return status == OTF2_SUCCESS && records == merged->records && !merged->is_damaged;
}

const GArray *renumbering_locations(const struct renumbering *merged)
{
    return merged->locations;
}

const GArray *renumbering_table(const struct renumbering *merged, OTF2_MappingType type)
{
    bool is_in_events = type == OTF2_MAPPING_STRING
                            ? merged->has_strings_in_events
                            : type != OTF2_MAPPING_GROUP && type != OTF2_MAPPING_LOCATION_GROUP;
    return is_in_events && merged->tables[type]->len ? merged->tables[type] : NULL;
}

struct renumbering *renumbering_new(OTF2_GlobalDefWriter *writer)
{
    struct renumbering *merged = g_new0(struct renumbering, 1);
    merged->writer = writer;
    merged->process = UINT64_MAX; // so the first is 0
    for (int kind = 0; kind < KINDS; kind++) {
        merged->known[kind] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        merged->tables[kind] = g_array_new(false, true, sizeof(uint32_t));
    }
    merged->locations = g_array_new(false, false, sizeof(OTF2_LocationRef));
    merged->groups = g_array_new(false, false, sizeof(struct group));
    merged->comms = g_array_new(false, false, sizeof(struct comm));
    merged->windows = g_array_new(false, false, sizeof(struct window));
    OTF2_StringRef job = define_string(merged, "job"), machine = define_string(merged, "machine");
    OTF2_SystemTreeNodeRef root;
    intern(merged, SYSTEM_NODE, g_strdup(""), &root);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, root, job, machine,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(writer, root, OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
    return merged;
}

static void write_group(const struct renumbering *merged, OTF2_GroupRef id, struct group *group)
{
    OTF2_GlobalDefWriter_WriteGroup(merged->writer, id, group->name, group->type, group->paradigm,
                                    group->flags, group->members->len,
                                    (const uint64_t *)(void *)group->members->data);
    g_array_unref(group->members);
}

static void write_last(struct renumbering *merged)
{
    OTF2_GroupRef lists = 0;
    for (int paradigm = 0; paradigm < PARADIGMS; paradigm++)
        if (merged->everyone[paradigm].members)
            write_group(merged, lists++, &merged->everyone[paradigm]);
    for (guint i = 0; i < merged->groups->len; i++)
        write_group(merged, lists + i, &g_array_index(merged->groups, struct group, i));
    for (guint i = 0; i < merged->comms->len; i++) {
        const struct comm *comm = &g_array_index(merged->comms, struct comm, i);
        OTF2_GlobalDefWriter_WriteComm(merged->writer, i, comm->name, lists + comm->group,
                                       comm->parent, comm->flags);
    }
    for (guint i = 0; i < merged->windows->len; i++) {
        const struct window *window = &g_array_index(merged->windows, struct window, i);
        OTF2_GlobalDefWriter_WriteRmaWin(merged->writer, i, window->name, window->comm,
                                         window->flags);
    }
}

void renumbering_finish(struct renumbering *merged)
{
    write_last(merged);
    for (int kind = 0; kind < KINDS; kind++) {
        g_hash_table_unref(merged->known[kind]);
        g_array_unref(merged->tables[kind]);
    }
    g_array_unref(merged->locations);
    g_array_unref(merged->groups);
    g_array_unref(merged->comms);
    g_array_unref(merged->windows);
    g_free(merged);
}
