#include "capture/sites.h"

#include "capture/modules.h"
#include "capture/session.h"
#include "capture/site_log.h"

enum {
    VACATED = 1, // a slot whose module has gone
    MOST_SLOTS_USED = SITE_SLOTS / 4 * 3,
    ABSENT = SITE_LIMIT,
};

_Atomic uint64_t site_slots[SITE_SLOTS];
_Atomic bool sites_were_vacated;
static const struct site_entry *entries[SITE_LIMIT];
static unsigned next_site = SITE_FIRST, slots_used;
struct code_range sites_runtime, sites_gomp_stand_in;
static struct code_range offload_runtime;

static size_t slot_after(size_t index)
{
    return index + 1 < SITE_SLOTS ? index + 1 : 1;
}

static size_t first_slot(uintptr_t address)
{
    return site_home(address) ? site_home(address) : 1;
}

static unsigned look_up(uintptr_t address)
{
    for (size_t index = first_slot(address);; index = slot_after(index)) {
        uint64_t slot = atomic_load_explicit(&site_slots[index], memory_order_acquire);
        if (!slot || slot >> 16 == address)
            return slot ? (uint16_t)slot : ABSENT;
    }
}

static void insert(uintptr_t address, unsigned site)
{
    size_t index = first_slot(address);
    while (site_slots[index] > VACATED)
        index = slot_after(index);
    bool is_new = site_slots[index] != VACATED;
    if (is_new && slots_used == MOST_SLOTS_USED)
        return;
    slots_used += is_new;
    site_slots[index] = (uint64_t)address << 16 | site;
}

static void vacate(struct code_range range)
{
    sites_were_vacated = true;
    // An entry lies at its home or in the run of slots after it.
    size_t homes = range.size / 4 + 2, index = first_slot(range.start);
    for (size_t seen = 0; seen < SITE_SLOTS && (seen < homes || site_slots[index]); seen++) {
        if (code_range_holds(range, site_slots[index] >> 16))
            site_slots[index] = VACATED;
        index = slot_after(index);
    }
}

const struct loaded_module *sites_module_at(uintptr_t address)
{
    return modules_find(address, vacate);
}

unsigned sites_log(const void *entry, size_t size, const void **logged)
{
    if (next_site == SITE_NUMBERED_LIMIT || !(*logged = site_log_append(entry, size)))
        return SITE_NONE;
    return next_site++;
}

static unsigned log_site(uintptr_t address)
{
    struct site_entry entry = {.entry = ENTRY_SITE, .module = MODULE_NONE};
    const struct loaded_module *module = NULL;
    if (address >> 2 < SITE_LIMIT) {
        entry.enclosing = (uint32_t)(address >> 2);
    } else if ((module = sites_module_at(address))) {
        entry.module = module->number;
        entry.address = address - module->bias;
    }
    entry.modules_loaded = modules_logged();

    for (unsigned old = SITE_FIRST; module && module->may_have_sites && old < next_site; old++)
        if (entries[old] && entries[old]->module == entry.module &&
            entries[old]->address == entry.address)
            return old;
    const void *logged = NULL;
    unsigned site = sites_log(&entry, sizeof entry, &logged);
    entries[site] = logged;
    return site;
}

static unsigned add(uintptr_t address, unsigned mark)
{
    struct excursion excursion = excursion_begin();
    site_log_lock();
    unsigned site = look_up(address);
    if (site == ABSENT) {
        site = mark ? mark : log_site(address);
        insert(address, site);
    }
    site_log_unlock();
    excursion_end(excursion);
    return site;
}

unsigned sites_search(uintptr_t address)
{
    unsigned site = look_up(address);
    if (site != ABSENT)
        return site;
    // After the end, the thread that holds the lock may be parked.
    if (address >> 48 || sites_is_offload_runtime(address) || session.state != SESSION_RECORDING)
        return SITE_NONE;
    return sites_is_runtime(address) ? SITE_UNCLASSIFIED : add(address, SITE_NONE);
}

bool sites_is_known(uintptr_t address)
{
    return look_up(address) != ABSENT;
}

void sites_set_runtime(uintptr_t address)
{
    site_log_lock();
    if (sites_runtime.size)
        vacate(sites_runtime);
    sites_runtime = modules_library_at(address);
    sites_gomp_stand_in = modules_library_named("libgomp");
    site_log_unlock();
}

void sites_set_offload_runtime(uintptr_t address)
{
    if (!offload_runtime.size && !sites_is_runtime(address))
        offload_runtime = modules_library_at(address);
}

bool sites_is_offload_runtime(uintptr_t address)
{
    return code_range_holds(offload_runtime, address);
}

void sites_classify(uintptr_t address, unsigned mark)
{
    add(address, mark);
}
