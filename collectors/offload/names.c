#include "offload/names.h"

#include "call_site.h"
#include "capture/labels.h"
#include "capture/modules.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    MOST_GLOBAL_ADDRESSES = 8192, // each takes a site, and a program may send an array in slices
    NEIGHBOURS = 8,
};

static __typeof__(&ompscope_offload_call) current_call;

__attribute__((constructor)) static void find_preloaded_library(void)
{
    *(void **)&current_call = dlsym(RTLD_DEFAULT, "ompscope_offload_call");
    dlerror();
}

const struct offload_call *names_current_call(void)
{
    return current_call ? current_call() : NULL;
}

// If it is new, its site is SITE_NONE.
ALWAYS_INLINE struct variable *known(struct names *names, const void *first, const void *second,
                                     uint64_t numbers)
{
    uint64_t mixed = ((uintptr_t)first ^ (uintptr_t)second << 7 ^ numbers << 20 ^ numbers >> 32);
    struct known_name *name = &names->known[(mixed * 0x9E3779B97F4A7C15 >> 40) % KNOWN_NAMES];
    if (UNLIKELY(name->first != first || name->second != second || name->numbers != numbers))
        *name = (struct known_name){first, second, numbers, {.site = SITE_NONE}};
    return &name->variable;
}

// ";first;second;line;column;;"
struct fields {
    char first[LABEL_TEXT_LIMIT], second[LABEL_TEXT_LIMIT];
    unsigned long line;
};

static bool split(const char *text, struct fields *fields)
{
    _Static_assert(LABEL_TEXT_LIMIT == 1024, "the widths below");
    int end = 0;
    if (!text || sscanf(text, ";%1023[^;];%1023[^;];%n", fields->first, fields->second, &end) < 2)
        return false;
    fields->line = strtoul(text + end, NULL, 10);
    return true;
}

// clang puts the name before the file, and flang after it.
static const char *name_in(const char *text, struct fields *fields)
{
    if (!split(text, fields))
        return NULL;
    const char *name =
        strchr(fields->first, '.') && !strchr(fields->second, '.') ? fields->second : fields->first;
    return strcmp(name, "unknown") == 0 ? NULL : name;
}

static void note_unknown_version(uint32_t version)
{
    char note[160];
    snprintf(note, sizeof note,
             "Variables are not named: the compiler passes version %u of the kernel arguments, "
             "which this ompscope doesn't know.",
             version);
    sites_labelled(SITE_NONE, LABEL_NOTE, 0, note);
}

static __attribute__((noinline)) unsigned label_place(unsigned site,
                                                      const struct offload_call *call)
{
    struct fields fields;
    if (call->unknown_version)
        note_unknown_version(call->unknown_version);
    if (call->location && split(call->location->text, &fields) && fields.line)
        return sites_labelled(site, LABEL_PLACE, fields.line, fields.first);
    // flang passes no line, but the symbol of the region has it.
    if (call->region && modules_hold((uintptr_t)call->region))
        return sites_labelled(site, LABEL_REGION, sites_find((uintptr_t)call->region), NULL);
    return site;
}

struct target_place names_place(struct names *names, const struct recorder *self,
                                const struct offload_call *call, const void *address,
                                const struct device *device)
{
    unsigned site = call_site(self, call ? call->return_address : address);
    struct variable *place = known(names, call ? call->location : NULL, call ? call->region : NULL,
                                   device_label(device) << 16 | site);
    if (UNLIKELY(!place->site))
        place->site = sites_labelled(call ? label_place(site, call) : site, LABEL_DEVICE,
                                     device_label(device), NULL);
    return (struct target_place){call, place->site, 0};
}

// Sections of one array are the same variable.
static uint32_t identity_of(const char *name)
{
    return (uint32_t)XXH3_64bits(name, strcspn(name, "[("));
}

// flang names a descriptor, but not the data that follows it.
static const char *item_name(const struct offload_call *call, uint32_t item, struct fields *fields)
{
    const char *name = name_in(call->items.names[item], fields);
    // Nor has clang a name for the object whose members a method maps.
    if (!name && item + 1 < call->count && !((uint64_t)call->items.types[item] & MAP_MEMBER_OF) &&
        (uint64_t)call->items.types[item + 1] & MAP_MEMBER_OF)
        return name_in(call->items.names[item + 1], fields);
    while (!name && item > 0 && (uint64_t)call->items.types[item] & (MAP_MEMBER_OF | MAP_POINTEE))
        name = name_in(call->items.names[--item], fields);
    return name;
}

static const char *member_name(const struct offload_call *call, const struct component *member,
                               struct fields *fields)
{
    const char *name = name_in(member->name, fields);
    for (int back = 0; !name && back < NEIGHBOURS && member > call->components; back++)
        name = name_in((--member)->name, fields);
    return name;
}

// The report looks the address up in the symbol table.
static unsigned label_global(unsigned site, uintptr_t address)
{
    static _Atomic unsigned addresses;
    if (modules_hold(address) && (sites_is_known(address) || addresses++ < MOST_GLOBAL_ADDRESSES))
        return sites_labelled(site, LABEL_GLOBAL, sites_find(address), NULL);
    return site;
}

// Of a Fortran array, or a small structure whose pointer is mapped too.
static bool is_descriptor(const struct offload_call *call, uint32_t item)
{
    const struct map_arrays *items = &call->items;
    const int64_t forced = MAP_IMPLICIT | MAP_ALWAYS;
    if (items->types[item] & (MAP_POINTEE | MAP_LITERAL) || items->sizes[item] > LARGEST_DESCRIPTOR)
        return false;
    for (uint32_t i = 0; i < call->count; i++)
        if (items->types[i] & MAP_POINTEE &&
            (items->bases[i] == items->bases[item] ||
             (uintptr_t)items->bases[i] - (uintptr_t)items->begins[item] <
                 (size_t)items->sizes[item]))
            return true;
    return (items->types[item] & forced) == forced;
}

static unsigned as_descriptor(unsigned site)
{
    return sites_labelled(site, LABEL_PART, 0, "(descriptor)");
}

static unsigned label_member(unsigned site, const struct offload_call *call,
                             const struct component *member)
{
    struct fields fields;
    bool is_named = name_in(member->name, &fields) != NULL;
    const char *name = member_name(call, member, &fields);
    if (name && strchr(name, '%') && !(member->type & MAP_POINTEE) &&
        (!is_named || member->type & MAP_ALWAYS))
        name = NULL; // the descriptor of a Fortran member is part of the structure
    return sites_labelled(site, LABEL_MEMBER, (uint16_t)member->type, name);
}

static __attribute__((noinline)) struct variable
label_item(const struct target_place *place, uint32_t item, const struct component *member)
{
    const struct offload_call *call = place->call;
    struct fields fields;
    const char *name = item_name(call, item, &fields);
    // flang has no names for what it maps implicitly.
    uintptr_t base = (uintptr_t)call->items.bases[item];
    unsigned site = name ? place->site : label_global(place->site, base);
    struct variable variable = {
        sites_labelled(site, LABEL_VARIABLE, (uint16_t)call->items.types[item], name),
        name ? identity_of(name) : 0,
        member ? !(member->type & MAP_POINTEE) && member->size <= LARGEST_DESCRIPTOR
               : is_descriptor(call, item),
        NULL};
    if (member)
        variable.site = label_member(variable.site, call, member);
    else if (variable.is_descriptor)
        variable.site = as_descriptor(variable.site);
    return variable;
}

ALWAYS_INLINE struct variable name_item(struct names *names, const struct target_place *place,
                                        uint32_t item, const struct component *member)
{
    struct variable *variable =
        known(names, place->call->items.names[item], member ? member->name : NULL,
              (member ? member->type : 0) << 48 | (uint64_t)(item + 1) << 16 | place->site);
    // What has no name may be another variable each time.
    void *base = place->call->items.bases[item];
    if (UNLIKELY(!variable->site || (!variable->identity && variable->base != base))) {
        *variable = label_item(place, item, member);
        variable->base = base;
    }
    return *variable;
}

unsigned names_item(struct names *names, const struct target_place *place, uint32_t item)
{
    return place->call->items.names ? name_item(names, place, item, NULL).site : place->site;
}

// The smallest that holds the address, or `count`. One of just that size is best.
static uint32_t find_item(const struct offload_call *call, uintptr_t address, size_t size)
{
    const struct map_arrays *items = &call->items;
    uint32_t best = call->count;
    for (uint32_t i = 0; i < call->count; i++) {
        size_t length = (size_t)items->sizes[i];
        if (address - (uintptr_t)items->begins[i] >= length || items->types[i] & MAP_LITERAL)
            continue;
        if (length == size && items->types[i] & (MAP_TO | MAP_FROM))
            return i;
        if (best == call->count || length < (size_t)items->sizes[best])
            best = i;
    }
    return best;
}

// Operations come in the order of the components or against it, so the next is near the last.
static const struct component *find_component(struct target_place *place, uintptr_t address,
                                              size_t size)
{
    const struct offload_call *call = place->call;
    const struct component *found = NULL;
    size_t steps = 2 * call->component_count, start = place->last_component;
    for (size_t step = 0; step < steps; step++) {
        size_t index = step % 2 ? start - (step + 1) / 2 : start + step / 2;
        if (index >= call->component_count)
            continue;
        const struct component *component = &call->components[index];
        bool is_exact = component->begin == address && component->size == size &&
                        component->type & (MAP_TO | MAP_FROM);
        if (is_exact || (!found && address - component->begin < component->size)) {
            found = component;
            place->last_component = index;
            steps = is_exact ? 0 : step + 2 * (size_t)NEIGHBOURS;
        }
    }
    return found;
}

static struct variable name_global(struct names *names, unsigned site, uintptr_t address)
{
    struct variable *variable = known(names, NULL, (const void *)address, site);
    if (UNLIKELY(!variable->site))
        variable->site = label_global(site, address);
    return *variable;
}

// The item that `address` points to, as a member or a global pointer does; or `count`.
static uint32_t find_pointee(const struct offload_call *call, uintptr_t address)
{
    uint32_t item = 0;
    while (item < call->count && !((uintptr_t)call->items.bases[item] == address &&
                                   call->items.types[item] & MAP_POINTEE))
        item++;
    return item;
}

// An update with strides gives only the start of its array: the nearest below, or `count`.
static uint32_t find_strided(const struct offload_call *call, uintptr_t address)
{
    uint32_t best = call->count;
    uintptr_t nearest = 0;
    for (uint32_t i = 0; i < call->count; i++) {
        uintptr_t base = (uintptr_t)call->items.bases[i];
        if ((uint64_t)call->items.types[i] & MAP_STRIDED && base <= address && base > nearest) {
            best = i;
            nearest = base;
        }
    }
    return best;
}

struct variable names_variable(struct names *names, struct target_place *place, uintptr_t address,
                               size_t size)
{
    const struct offload_call *call = place->call;
    if (!call || !call->items.names)
        return name_global(names, place->site, address);
    uint32_t item = find_item(call, address, size);
    bool is_plain = item < call->count && !(call->items.mappers && call->items.mappers[item]);
    const struct component *member = is_plain ? NULL : find_component(place, address, size);
    if (member || item < call->count)
        return name_item(names, place, member ? member->item : item, member);
    if ((item = find_pointee(call, address)) < call->count)
        return (struct variable){.site = as_descriptor(names_item(names, place, item)),
                                 .is_descriptor = true};
    if ((item = find_strided(call, address)) < call->count)
        return name_item(names, place, item, NULL);
    return name_global(names, place->site, address);
}

unsigned names_attachment(struct names *names, struct target_place *place, uintptr_t pointer)
{
    const struct offload_call *call = place->call;
    unsigned site = call && find_pointee(call, pointer) < call->count
                        ? names_item(names, place, find_pointee(call, pointer))
                        : names_variable(names, place, pointer, 0).site;
    return site == place->site ? site : sites_labelled(site, LABEL_PART, 0, "(attached pointers)");
}

static __attribute__((noinline)) struct variable
label_firstprivate(const struct target_place *place)
{
    enum {
        LARGEST_PACKED = 1024,
    };
    const struct offload_call *call = place->call;
    char list[LABEL_TEXT_LIMIT] = "";
    struct fields fields;
    for (uint32_t i = 0; i < call->count; i++) {
        const char *name = name_in(call->items.names[i], &fields);
        size_t length = strlen(list);
        if (name && call->items.types[i] & MAP_IS_PRIVATE && call->items.types[i] & MAP_TO &&
            call->items.sizes[i] <= LARGEST_PACKED)
            snprintf(list + length, sizeof list - length, "%s%.200s", length ? ", " : "", name);
    }
    return (struct variable){
        *list ? sites_labelled(place->site, LABEL_VARIABLE, MAP_IS_PRIVATE | MAP_TO, list)
              : place->site,
        identity_of(list), false, NULL};
}

struct variable names_firstprivate(struct names *names, const struct target_place *place)
{
    if (!place->call || !place->call->items.names)
        return (struct variable){.site = place->site};
    struct variable *variable = known(names, place->call->items.names, names, place->site);
    if (UNLIKELY(!variable->site))
        *variable = label_firstprivate(place);
    return *variable;
}
