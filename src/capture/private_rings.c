#include "capture/private_rings.h"

#include <stdlib.h>

// Reused and never freed, so the list needs no lock that a parked thread could hold.
struct place {
    struct place *next;
    struct ring *_Atomic ring;
    uint32_t thread;
    atomic_bool is_taken;
};

static struct place *_Atomic places;

static struct place *take_place(void)
{
    for (struct place *old = places; old; old = old->next)
        if (!atomic_exchange(&old->is_taken, true))
            return old;
    struct place *new = malloc(sizeof *new);
    if (!new)
        return NULL;
    *new = (struct place){.next = places, .is_taken = true};
    while (!atomic_compare_exchange_weak(&places, &new->next, new))
        ;
    return new;
}

void private_rings_add(struct ring *ring, uint32_t thread)
{
    struct place *place = take_place();
    if (place) {
        place->thread = thread;
        place->ring = ring;
    }
}

void private_rings_remove(const struct ring *ring)
{
    for (struct place *place = places; place; place = place->next)
        if (place->ring == ring) {
            place->ring = NULL;
            place->is_taken = false;
        }
}

void private_rings_forget_parent(void)
{
    places = NULL;
}

uint64_t private_rings_save(const char *folder)
{
    uint64_t lost = 0;
    for (const struct place *place = places; place; place = place->next) {
        const struct ring *ring = place->ring;
        if (ring && !ring_save(ring, folder, place->thread))
            lost += ring->unsaved_events + ring_events(ring);
    }
    return lost;
}
