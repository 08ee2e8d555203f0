// ring_race FOLDER: an owner fills and drains a ring while another thread reads it.
//
// Each record carries its own position, so a copy that mixes two fillings gives itself away.
#include "record/ring.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    WORDS = 3, // of a RECORD_TIME
    COPIES = 3000,
};

static struct ring *ring;
static atomic_bool has_enough;

static void put(void)
{
    ring_put(ring, RECORD_TIME, 0, 0, atomic_load_explicit(&ring->head, memory_order_relaxed), 0);
}

static void check(const word *words, uint64_t tail, uint64_t head)
{
    for (uint64_t at = tail; at < head; at += WORDS)
        if ((head - tail) % WORDS || record_wide(words + (at - tail)) != at) {
            fprintf(stderr, "the record at %ju is not what was put there\n", (uintmax_t)at);
            abort();
        }
}

static void *fill_once(void *unused)
{
    while (ring_used(ring) + WORDS <= RING_WORDS)
        put();
    return unused;
}

// ThreadSanitizer sees this through the mapping: `head` must publish the words.
static void follow_one_filling(void)
{
    pthread_t owner;
    pthread_create(&owner, NULL, fill_once, NULL);
    for (uint64_t seen = 0, head; seen + WORDS <= RING_WORDS; seen = head) {
        head = atomic_load_explicit(&ring->head, memory_order_acquire);
        check(ring->words + seen, seen, head);
    }
    pthread_join(owner, NULL);
}

static void *fill_and_drain(void *unused)
{
    for (size_t filling = 0; !has_enough; filling++) {
        ring_clear(ring);
        for (size_t i = 0; i <= filling % 500; i++)
            put();
    }
    return unused;
}

static void copy_while_it_drains(const char *folder)
{
    pthread_t owner;
    pthread_create(&owner, NULL, fill_and_drain, NULL);
    for (int copies = 0; copies < COPIES;) {
        struct ring *copy = ring_copy(folder, 0);
        if (copy) {
            check(copy->words, copy->tail, copy->head);
            copies += copy->tail > 0;
        }
        free(copy);
    }
    has_enough = true;
    pthread_join(owner, NULL);
}

int main(int argc, char **argv)
{
    static struct folders folders;
    const char *home;
    snprintf(folders.stored, sizeof folders.stored, "%s", argc > 1 ? argv[1] : "");
    ring = ring_create(&folders, 0, &home);
    if (!home)
        return 1;
    follow_one_filling();
    copy_while_it_drains(home);
    ring_destroy(ring, home, 0);
    puts("consistent");
    return 0;
}
