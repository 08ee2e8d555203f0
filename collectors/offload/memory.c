#include "offload/memory.h"

#include <search.h>
#include <stdlib.h>

// Those that overlap are equal.
static int by_address(const void *a, const void *b)
{
    const struct allocation *one = a, *other = b;
    return (one->address >= other->address + other->size) -
           (other->address >= one->address + one->size);
}

static struct allocation *find(const struct device *device, uintptr_t address, size_t size)
{
    struct allocation wanted;
    wanted.address = address;
    wanted.size = size;
    struct allocation **found = tfind(&wanted, &device->allocations, by_address);
    return found ? *found : NULL;
}

const struct allocation *memory_find(const struct device *device, uintptr_t address)
{
    return find(device, address, 1);
}

void memory_excuse(const struct device *device, uintptr_t address)
{
    struct allocation *allocation = find(device, address, 1);
    if (allocation)
        allocation->is_repeat = false;
}

static struct allocation *take(struct device *device, struct allocation *allocation)
{
    if (allocation) {
        tdelete(allocation, &device->allocations, by_address);
        device->memory_in_use -= allocation->is_implied ? 0 : allocation->size;
        if (allocation_is_from_routine(allocation))
            device->routine_allocations--;
    }
    return allocation;
}

struct allocation *memory_take(struct device *device, uintptr_t address)
{
    return take(device, find(device, address, 1));
}

// Whatever seems to be in the way was freed unseen.
static struct allocation *insert(const struct data_operation *operation)
{
    struct device *device = operation->device;
    struct allocation *new = malloc(sizeof *new), **found;
    if (!new)
        return NULL;
    memset(new, 0, offsetof(struct allocation, unread));
    new->address = operation->address;
    new->size = operation->bytes;
    while ((found = tsearch(new, &device->allocations, by_address)) && *found != new)
        free(take(device, *found));
    if (!found)
        free(new);
    return found ? *found : NULL;
}

static void note_peak(struct recorder *self, const struct data_operation *operation)
{
    static uint64_t peaks[SITE_LIMIT];
    static uint64_t recording_began;
    // A forked child has its parent's peaks, but not the records of them.
    if (UNLIKELY(recording_began != session.info.first.ticks)) {
        if (recording_began)
            memset(peaks, 0, sizeof peaks);
        recording_began = session.info.first.ticks;
    }
    uint64_t in_use = operation->device->memory_in_use;
    if (in_use > peaks[operation->site]) {
        peaks[operation->site] = in_use;
        record_tally(self, TALLY_MEMORY_IN_USE, operation->site, in_use, 0);
    }
}

void memory_allocated(struct recorder *self, const struct data_operation *operation)
{
    struct device *device = operation->device;
    struct allocation *new = operation->address && operation->bytes ? insert(operation) : NULL;
    if (!new)
        return;
    new->host = operation->host;
    new->time = operation->time;
    new->site = operation->site;
    new->uses_before = device->uses;
    new->is_used = operation->is_for_kernel || !operation->is_judged;
    device->memory_in_use += new->size;
    if (allocation_is_from_routine(new))
        device->routine_allocations++;
    note_peak(self, operation);

    struct range *range = operation->host && operation->is_judged ? waste_range(operation) : NULL;
    if (range) {
        new->is_repeat = range->was_allocated;
        range->was_allocated = true;
    }
}

static void record_unread(struct recorder *self, enum tally_type verdict,
                          const struct unread_copy *copy)
{
    record_tally(self, verdict, copy->site, copy->bytes, waste_claim(copy->time));
}

static void find_overwritten(struct recorder *self, struct allocation *allocation,
                             const struct data_operation *copy)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < allocation->unread_count; i++) {
        const struct unread_copy *old = &allocation->unread[i];
        if (old->size && old->address >= copy->address &&
            old->address + old->size <= copy->address + copy->bytes)
            record_unread(self, TALLY_OVERWRITTEN, old);
        else
            allocation->unread[kept++] = *old;
    }
    allocation->unread_count = kept;
}

// Without room, it joins an earlier copy from the same site, or goes unjudged.
static void keep_unread(struct allocation *allocation, const struct data_operation *copy)
{
    if (allocation->unread_count < UNREAD_COPIES) {
        allocation->unread[allocation->unread_count++] =
            (struct unread_copy){copy->address, copy->bytes, copy->bytes, copy->time, copy->site};
        return;
    }
    for (struct unread_copy *old = allocation->unread + UNREAD_COPIES; old-- > allocation->unread;)
        if (old->site == copy->site) {
            old->size = 0;
            old->bytes += copy->bytes;
            old->time.end += copy->time.end - copy->time.begin;
            return;
        }
}

void memory_written(struct recorder *self, const struct data_operation *copy)
{
    const struct device *device = copy->device;
    struct allocation *allocation = find(device, copy->address, copy->bytes);
    if (!allocation && !copy->is_for_kernel && (allocation = insert(copy)))
        allocation->is_implied = allocation->is_used = true;
    if (!allocation)
        return;
    if (device_is_used_since(device, allocation->uses_before_copies))
        allocation->unread_count = 0;
    allocation->uses_before_copies = device->uses;
    find_overwritten(self, allocation, copy);
    if (!copy->is_for_kernel)
        keep_unread(allocation, copy);
}

void memory_release(struct recorder *self, const struct device *device,
                    struct allocation *allocation, struct interval freeing)
{
    if (!device_is_used_since(device, allocation->uses_before_copies))
        for (unsigned i = 0; i < allocation->unread_count; i++)
            record_unread(self, TALLY_SENT_IN_VAIN, &allocation->unread[i]);
    bool is_used = allocation->is_used || device_is_used_since(device, allocation->uses_before);
    if (!is_used || allocation->is_repeat)
        record_tally(self, is_used ? TALLY_ALLOCATED_AGAIN : TALLY_ALLOCATED_IN_VAIN,
                     allocation->site, allocation->size,
                     waste_claim(allocation->time) + waste_claim(freeing));
    free(allocation);
}

void memory_release_all(struct recorder *self, struct device *device)
{
    // A node of the tree begins with its key.
    while (device->allocations)
        memory_release(self, device, take(device, *(struct allocation **)device->allocations),
                       (struct interval){0});
}
