// What all sweeps of a join share: the threads and their teams.
#pragma once

#include "join/join.h"

struct roster {
    const struct recording *recording;
    struct joined_thread *threads;
    struct spool_files *files;
    struct grain grain;
    uint32_t *indices; // by thread number, + 1
    uint32_t numbers;

    pthread_mutex_t lock;
    GHashTable *known_teams;
    GPtrArray *teams;
};

void roster_start(struct roster *roster, const struct recording *recording, struct join *join,
                  struct grain grain);
void roster_finish(struct roster *roster);
// Gives each distinct team its id.
const struct team *roster_intern(struct roster *roster, const struct team *wanted);
