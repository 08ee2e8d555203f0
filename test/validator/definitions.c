#include "definitions.h"

#include "violation.h"

#include <inttypes.h>

/* The callbacks' signatures are OTF2's, and most rules need few of the fields. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

const char *definition_kind_name(DefinitionKind kind)
{
    static const char *const names[DEF_KINDS] = {
        [DEF_STRING] = "string",
        [DEF_ATTRIBUTE] = "attribute",
        [DEF_SYSTEM_NODE] = "system tree node",
        [DEF_LOCATION_GROUP] = "location group",
        [DEF_LOCATION] = "location",
        [DEF_REGION] = "region",
        [DEF_GROUP] = "group",
        [DEF_COMM] = "comm",
        [DEF_METRIC_MEMBER] = "metric member",
        [DEF_METRIC] = "metric",
        [DEF_PARAMETER] = "parameter",
        [DEF_RMA_WINDOW] = "RMA window",
        [DEF_SOURCE_LINE] = "source code location",
        [DEF_PARADIGM] = "paradigm",
    };
    return names[kind];
}

void *definitions_find(const Definitions *definitions, DefinitionKind kind, uint64_t id)
{
    return g_hash_table_lookup(definitions->by_id[kind], &id);
}

bool definitions_cover(const Definitions *definitions, OTF2_Type type, OTF2_AttributeValue value)
{
    switch (type) {
    case OTF2_TYPE_STRING:
        return definitions_find(definitions, DEF_STRING, value.stringRef);
    case OTF2_TYPE_ATTRIBUTE:
        return definitions_find(definitions, DEF_ATTRIBUTE, value.attributeRef);
    case OTF2_TYPE_LOCATION:
        return definitions_find(definitions, DEF_LOCATION, value.locationRef);
    case OTF2_TYPE_LOCATION_GROUP:
        return definitions_find(definitions, DEF_LOCATION_GROUP, value.locationGroupRef);
    case OTF2_TYPE_REGION:
        return definitions_find(definitions, DEF_REGION, value.regionRef);
    case OTF2_TYPE_GROUP:
        return definitions_find(definitions, DEF_GROUP, value.groupRef);
    case OTF2_TYPE_METRIC:
        return definitions_find(definitions, DEF_METRIC, value.metricRef);
    case OTF2_TYPE_COMM:
        return definitions_find(definitions, DEF_COMM, value.commRef);
    case OTF2_TYPE_PARAMETER:
        return definitions_find(definitions, DEF_PARAMETER, value.parameterRef);
    case OTF2_TYPE_RMA_WIN:
        return definitions_find(definitions, DEF_RMA_WINDOW, value.rmaWinRef);
    case OTF2_TYPE_SOURCE_CODE_LOCATION:
        return definitions_find(definitions, DEF_SOURCE_LINE, value.sourceCodeLocationRef);
    default:
        return type >= OTF2_TYPE_UINT8 && type <= OTF2_TYPE_DOUBLE;
    }
}

bool group_find_rank(const Group *group, const Location *location, uint32_t *rank)
{
    const Location **place = (const Location **)g_hash_table_lookup(group->ranks, location);
    if (place)
        *rank = (uint32_t)(place - group->members);
    return place;
}

static OTF2_CallbackCode checked(Definitions *definitions)
{
    definitions->records_checked++;
    return OTF2_CALLBACK_SUCCESS;
}

/* `object` is NULL where it only matters that the id exists. */
static OTF2_CallbackCode define(Definitions *definitions, DefinitionKind kind, uint64_t id,
                                void *object)
{
    if (definitions_find(definitions, kind, id))
        reject("duplicate-id", "%s %" PRIu64 " is defined twice", definition_kind_name(kind), id);
    void *key = g_memdup2(&id, sizeof id);
    g_hash_table_insert(definitions->by_id[kind], key, object ? object : key);
    g_ptr_array_add(definitions->in_order[kind], object);
    return checked(definitions);
}

static void *use(const Definitions *definitions, DefinitionKind kind, uint64_t id)
{
    void *object = definitions_find(definitions, kind, id);
    if (!object)
        reject("undefined-reference", "definition %" PRIu64 " uses %s %" PRIu64 ", not yet defined",
               definitions->records_checked + 1, definition_kind_name(kind), id);
    return object;
}

static void use_optional(const Definitions *definitions, DefinitionKind kind, uint32_t id)
{
    if (id != OTF2_UNDEFINED_UINT32)
        use(definitions, kind, id);
}

static OTF2_CallbackCode check_property(Definitions *definitions, DefinitionKind kind,
                                        uint64_t owner, OTF2_Type type, OTF2_AttributeValue value)
{
    use(definitions, kind, owner);
    if (!definitions_cover(definitions, type, value))
        reject("undefined-reference", "a property of %s %" PRIu64 " has an undefined value",
               definition_kind_name(kind), owner);
    return checked(definitions);
}

static OTF2_CallbackCode on_clock(void *data, uint64_t resolution, uint64_t offset, uint64_t length,
                                  uint64_t realtime)
{
    Definitions *definitions = data;
    if (definitions->ticks_per_second)
        reject("clock", "the clock properties are defined twice");
    if (!resolution || length > UINT64_MAX - offset)
        reject("clock", "the resolution is zero or the length overflows");
    definitions->ticks_per_second = resolution;
    definitions->first_time = offset;
    definitions->last_time = offset + length;
    return checked(definitions);
}

static OTF2_CallbackCode on_string(void *data, OTF2_StringRef self, const char *text)
{
    return define(data, DEF_STRING, self, g_utf8_make_valid(text, -1));
}

static OTF2_CallbackCode on_paradigm(void *data, OTF2_Paradigm paradigm, OTF2_StringRef name,
                                     OTF2_ParadigmClass paradigm_class)
{
    use(data, DEF_STRING, name);
    if (paradigm == OTF2_PARADIGM_OPENMP && paradigm_class != OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN)
        reject("paradigm", "OpenMP is not of class THREAD_FORK_JOIN");
    return define(data, DEF_PARADIGM, paradigm, NULL);
}

static OTF2_CallbackCode on_paradigm_property(void *data, OTF2_Paradigm paradigm,
                                              OTF2_ParadigmProperty property, OTF2_Type type,
                                              OTF2_AttributeValue value)
{
    return check_property(data, DEF_PARADIGM, paradigm, type, value);
}

static OTF2_CallbackCode on_attribute(void *data, OTF2_AttributeRef self, OTF2_StringRef name,
                                      OTF2_StringRef description, OTF2_Type type)
{
    use(data, DEF_STRING, name);
    use_optional(data, DEF_STRING, description);
    Attribute attribute = {type};
    return define(data, DEF_ATTRIBUTE, self, g_memdup2(&attribute, sizeof attribute));
}

static OTF2_CallbackCode on_system_node(void *data, OTF2_SystemTreeNodeRef self,
                                        OTF2_StringRef name, OTF2_StringRef class_name,
                                        OTF2_SystemTreeNodeRef parent)
{
    use(data, DEF_STRING, name);
    use(data, DEF_STRING, class_name);
    use_optional(data, DEF_SYSTEM_NODE, parent);
    return define(data, DEF_SYSTEM_NODE, self, NULL);
}

static OTF2_CallbackCode on_system_node_domain(void *data, OTF2_SystemTreeNodeRef node,
                                               OTF2_SystemTreeDomain domain)
{
    use(data, DEF_SYSTEM_NODE, node);
    return checked(data);
}

static OTF2_CallbackCode on_system_node_property(void *data, OTF2_SystemTreeNodeRef node,
                                                 OTF2_StringRef name, OTF2_Type type,
                                                 OTF2_AttributeValue value)
{
    use(data, DEF_STRING, name);
    return check_property(data, DEF_SYSTEM_NODE, node, type, value);
}

static OTF2_CallbackCode on_location_group(void *data, OTF2_LocationGroupRef self,
                                           OTF2_StringRef name, OTF2_LocationGroupType type,
                                           OTF2_SystemTreeNodeRef parent,
                                           OTF2_LocationGroupRef creator)
{
    use(data, DEF_STRING, name);
    use(data, DEF_SYSTEM_NODE, parent);
    use_optional(data, DEF_LOCATION_GROUP, creator);
    return define(data, DEF_LOCATION_GROUP, self, NULL);
}

static OTF2_CallbackCode on_location_group_property(void *data, OTF2_LocationGroupRef group,
                                                    OTF2_StringRef name, OTF2_Type type,
                                                    OTF2_AttributeValue value)
{
    use(data, DEF_STRING, name);
    return check_property(data, DEF_LOCATION_GROUP, group, type, value);
}

static OTF2_CallbackCode on_location(void *data, OTF2_LocationRef self, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef group)
{
    use(data, DEF_STRING, name);
    use(data, DEF_LOCATION_GROUP, group);
    Location *location = g_new(Location, 1);
    *location = (Location){.id = self, .process = group, .events = events};
    return define(data, DEF_LOCATION, self, location);
}

static OTF2_CallbackCode on_location_property(void *data, OTF2_LocationRef location,
                                              OTF2_StringRef name, OTF2_Type type,
                                              OTF2_AttributeValue value)
{
    use(data, DEF_STRING, name);
    return check_property(data, DEF_LOCATION, location, type, value);
}

static OTF2_CallbackCode on_region(void *data, OTF2_RegionRef self, OTF2_StringRef name,
                                   OTF2_StringRef canonical_name, OTF2_StringRef description,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t first_line,
                                   uint32_t last_line)
{
    use_optional(data, DEF_STRING, canonical_name);
    use_optional(data, DEF_STRING, description);
    use_optional(data, DEF_STRING, file);
    Region region = {.name = use(data, DEF_STRING, name), .role = role};
    return define(data, DEF_REGION, self, g_memdup2(&region, sizeof region));
}

static const Location *resolve_member(const Definitions *definitions, OTF2_GroupRef group,
                                      OTF2_GroupType type, OTF2_Paradigm paradigm, uint64_t member)
{
    if (type != OTF2_GROUP_TYPE_COMM_GROUP)
        return use(definitions, DEF_LOCATION, member);
    const Group *everyone = definitions->comm_locations[paradigm];
    if (!everyone)
        reject("comm-locations", "no COMM_LOCATIONS group comes before group %u", group);
    if (member >= everyone->size)
        reject("group-members", "group %u has index %" PRIu64 ", but COMM_LOCATIONS has %u members",
               group, member, everyone->size);
    return everyone->members[member];
}

static OTF2_CallbackCode on_group(void *data, OTF2_GroupRef self, OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                                  uint32_t size, const uint64_t *members)
{
    Definitions *definitions = data;
    use(definitions, DEF_STRING, name);
    if (type == OTF2_GROUP_TYPE_REGIONS || type == OTF2_GROUP_TYPE_METRIC) {
        for (uint32_t i = 0; i < size; i++)
            use(definitions, type == OTF2_GROUP_TYPE_REGIONS ? DEF_REGION : DEF_METRIC, members[i]);
        return define(definitions, DEF_GROUP, self, g_new0(Group, 1));
    }

    Group *group = g_new0(Group, 1);
    group->is_team = type == OTF2_GROUP_TYPE_COMM_GROUP && paradigm == OTF2_PARADIGM_OPENMP;
    group->size = size;
    group->members = g_new(const Location *, size);
    group->ranks = g_hash_table_new(NULL, NULL);
    if (group->is_team && size == 0)
        reject("group-members", "group %u is an empty team", self);
    for (uint32_t rank = 0; rank < size; rank++) {
        const Location *member = resolve_member(definitions, self, type, paradigm, members[rank]);
        group->members[rank] = member;
        if (!g_hash_table_insert(group->ranks, (void *)member, (void *)&group->members[rank]))
            reject("group-members", "group %u has location %" PRIu64 " twice", self, member->id);
    }
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS) {
        if (definitions->comm_locations[paradigm])
            reject("comm-locations", "group %u is its paradigm's second COMM_LOCATIONS", self);
        definitions->comm_locations[paradigm] = group;
    }
    return define(definitions, DEF_GROUP, self, group);
}

static OTF2_CallbackCode on_comm(void *data, OTF2_CommRef self, OTF2_StringRef name,
                                 OTF2_GroupRef group, OTF2_CommRef parent, OTF2_CommFlag flags)
{
    use(data, DEF_STRING, name);
    use_optional(data, DEF_COMM, parent);
    Comm comm = {.id = self, .parent = parent, .group = use(data, DEF_GROUP, group)};
    return define(data, DEF_COMM, self, g_memdup2(&comm, sizeof comm));
}

static OTF2_CallbackCode on_metric_member(void *data, OTF2_MetricMemberRef self,
                                          OTF2_StringRef name, OTF2_StringRef description,
                                          OTF2_MetricType type, OTF2_MetricMode mode,
                                          OTF2_Type value_type, OTF2_Base base, int64_t exponent,
                                          OTF2_StringRef unit)
{
    use(data, DEF_STRING, name);
    use_optional(data, DEF_STRING, description);
    use_optional(data, DEF_STRING, unit);
    return define(data, DEF_METRIC_MEMBER, self, NULL);
}

static OTF2_CallbackCode on_metric_class(void *data, OTF2_MetricRef self, uint8_t size,
                                         const OTF2_MetricMemberRef *members,
                                         OTF2_MetricOccurrence occurrence, OTF2_RecorderKind kind)
{
    for (unsigned i = 0; i < size; i++)
        use(data, DEF_METRIC_MEMBER, members[i]);
    return define(data, DEF_METRIC, self, NULL);
}

static OTF2_CallbackCode on_metric_recorder(void *data, OTF2_MetricRef metric,
                                            OTF2_LocationRef recorder)
{
    use(data, DEF_METRIC, metric);
    use(data, DEF_LOCATION, recorder);
    return checked(data);
}

static OTF2_CallbackCode on_parameter(void *data, OTF2_ParameterRef self, OTF2_StringRef name,
                                      OTF2_ParameterType type)
{
    use(data, DEF_STRING, name);
    return define(data, DEF_PARAMETER, self, NULL);
}

static OTF2_CallbackCode on_rma_window(void *data, OTF2_RmaWinRef self, OTF2_StringRef name,
                                       OTF2_CommRef comm, OTF2_RmaWinFlag flags)
{
    use(data, DEF_STRING, name);
    use(data, DEF_COMM, comm);
    return define(data, DEF_RMA_WINDOW, self, NULL);
}

static OTF2_CallbackCode on_source_line(void *data, OTF2_SourceCodeLocationRef self,
                                        OTF2_StringRef file, uint32_t line)
{
    use(data, DEF_STRING, file);
    return define(data, DEF_SOURCE_LINE, self, NULL);
}

static OTF2_GlobalDefReaderCallbacks *callbacks_new(void)
{
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
#define ON(record, handler) OTF2_GlobalDefReaderCallbacks_Set##record##Callback(callbacks, handler)
    ON(ClockProperties, on_clock);
    ON(String, on_string);
    ON(Paradigm, on_paradigm);
    ON(ParadigmProperty, on_paradigm_property);
    ON(Attribute, on_attribute);
    ON(SystemTreeNode, on_system_node);
    ON(SystemTreeNodeDomain, on_system_node_domain);
    ON(SystemTreeNodeProperty, on_system_node_property);
    ON(LocationGroup, on_location_group);
    ON(LocationGroupProperty, on_location_group_property);
    ON(Location, on_location);
    ON(LocationProperty, on_location_property);
    ON(Region, on_region);
    ON(Group, on_group);
    ON(Comm, on_comm);
    ON(MetricMember, on_metric_member);
    ON(MetricClass, on_metric_class);
    ON(MetricClassRecorder, on_metric_recorder);
    ON(Parameter, on_parameter);
    ON(RmaWin, on_rma_window);
    ON(SourceCodeLocation, on_source_line);
#undef ON
    return callbacks;
}

void definitions_read(Definitions *definitions, OTF2_Reader *reader)
{
    for (int kind = 0; kind < DEF_KINDS; kind++) {
        definitions->by_id[kind] = g_hash_table_new(g_int64_hash, g_int64_equal);
        definitions->in_order[kind] = g_ptr_array_new();
    }

    OTF2_GlobalDefReader *source = OTF2_Reader_GetGlobalDefReader(reader);
    require_readable(source, "the global definitions");
    OTF2_GlobalDefReaderCallbacks *callbacks = callbacks_new();
    OTF2_Reader_RegisterGlobalDefCallbacks(reader, source, callbacks, definitions);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    uint64_t records = 0;
    require_readable(OTF2_Reader_ReadAllGlobalDefinitions(reader, source, &records) == OTF2_SUCCESS,
                     "the global definitions");
    OTF2_Reader_CloseGlobalDefReader(reader, source);

    if (records != definitions->records_checked)
        reject("unchecked-record", "%" PRIu64 " definitions are of a kind that has no rules here",
               records - definitions->records_checked);
    if (!definitions->ticks_per_second)
        reject("clock", "there are no clock properties");
    if (!definitions_find(definitions, DEF_PARADIGM, OTF2_PARADIGM_OPENMP))
        reject("paradigm", "the paradigm OpenMP is not defined");
    if (!definitions->comm_locations[OTF2_PARADIGM_OPENMP])
        reject("comm-locations", "there is no COMM_LOCATIONS group for OpenMP");
}
