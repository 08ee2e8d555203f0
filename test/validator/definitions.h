/* Reads and checks an archive's global definitions. */
#pragma once

#include <glib.h>
#include <otf2/otf2.h>

typedef enum {
    DEF_STRING,
    DEF_ATTRIBUTE,
    DEF_SYSTEM_NODE,
    DEF_LOCATION_GROUP,
    DEF_LOCATION,
    DEF_REGION,
    DEF_GROUP,
    DEF_COMM,
    DEF_METRIC_MEMBER,
    DEF_METRIC,
    DEF_PARAMETER,
    DEF_RMA_WINDOW,
    DEF_SOURCE_LINE,
    DEF_PARADIGM,
    DEF_KINDS
} DefinitionKind;

typedef struct {
    OTF2_Type type;
} Attribute;

typedef struct {
    OTF2_LocationRef id;
    OTF2_LocationGroupRef process;
    uint64_t events;
} Location;

typedef struct {
    const char *name;
    OTF2_RegionRole role;
    uint64_t visits;
    uint64_t ticks;
} Region;

typedef struct {
    bool is_team;
    uint32_t size;
    const Location **members; /* by rank */
    GHashTable *ranks;        /* Location -> its place in members */
} Group;

typedef struct {
    OTF2_CommRef id;
    OTF2_CommRef parent;
    const Group *group;
} Comm;

typedef struct {
    GHashTable *by_id[DEF_KINDS];
    GPtrArray *in_order[DEF_KINDS];
    const Group *comm_locations[UINT8_MAX + 1]; /* by paradigm */
    uint64_t ticks_per_second;
    OTF2_TimeStamp first_time;
    OTF2_TimeStamp last_time;
    uint64_t records_checked;
} Definitions;

void definitions_read(Definitions *definitions, OTF2_Reader *reader);

/* The object defined under `id`, or NULL. */
void *definitions_find(const Definitions *definitions, DefinitionKind kind, uint64_t id);

/* Whether an attribute or property value is plain data, or refers to something defined. */
bool definitions_cover(const Definitions *definitions, OTF2_Type type, OTF2_AttributeValue value);

const char *definition_kind_name(DefinitionKind kind);

bool group_find_rank(const Group *group, const Location *location, uint32_t *rank);
