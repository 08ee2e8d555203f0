// Gives code addresses the small numbers that records carry. Looking one up takes no lock.
#pragma once

#include "capture/modules.h"
#include "record/record.h"

#include <stdatomic.h>

enum {
    SITE_SLOTS = 2 * SITE_LIMIT,
};

// Never recorded; they mark addresses inside the runtime.
enum {
    SITE_UNCLASSIFIED = SITE_NUMBERED_LIMIT,
    SITE_INVOKER, // where the body of a region or task returns to
    SITE_INTERNAL,
};

// Each is an address << 16 | its site. Slot 0 stays empty, and so answers for NULL.
extern _Atomic uint64_t site_slots[SITE_SLOTS] __attribute__((visibility("hidden")));

// Calls are a few bytes long, so a function's sites are neighbours here too.
static inline size_t site_home(uintptr_t address)
{
    return (address >> 2) % SITE_SLOTS;
}

unsigned sites_search(uintptr_t address);
bool sites_is_known(uintptr_t address);

static inline unsigned sites_find(uintptr_t address)
{
    // Acquire: a site is in the recording before any record names it.
    uint64_t slot = atomic_load_explicit(&site_slots[site_home(address)], memory_order_acquire);
    return __builtin_expect(slot >> 16 == address, 1) ? (uint16_t)slot : sites_search(address);
}

// The site of a construct that ends the body of the region or task at `enclosing`. No code lies at
// such small addresses.
static inline unsigned sites_tail_of(unsigned enclosing)
{
    return enclosing < SITE_FIRST ? enclosing : sites_find((uintptr_t)enclosing << 2);
}

// Whether code with sites has been unloaded, so that an address may have come to mean another.
extern _Atomic bool sites_were_vacated __attribute__((visibility("hidden")));

// With the log's lock held. NULL if there is none.
const struct loaded_module *sites_module_at(uintptr_t address);

// `address` is any in the runtime.
void sites_set_runtime(uintptr_t address);
// What lies in libomptarget has no site either.
void sites_set_offload_runtime(uintptr_t address);
bool sites_is_offload_runtime(uintptr_t address);

extern struct code_range sites_runtime __attribute__((visibility("hidden")));
extern struct code_range sites_gomp_stand_in __attribute__((visibility("hidden")));

static inline bool sites_is_gomp_stand_in(uintptr_t address)
{
    return code_range_holds(sites_gomp_stand_in, address);
}

static inline bool sites_is_runtime(uintptr_t address)
{
    return code_range_holds(sites_runtime, address) || sites_is_gomp_stand_in(address);
}

void sites_classify(uintptr_t address, unsigned mark);

// With the log's lock held. Gives the entry the next number, or else SITE_NONE.
unsigned sites_log(const void *entry, size_t size, const void **logged);
