// Where a thread's drained records go: its events file, or else a fold.
#pragma once

#include "record/ring.h"

struct replay;

struct store {
    off_t size;           // of the events file
    uint64_t stored_upto; // ticks
    struct replay *fold;
    unsigned saves;
    off_t fold_size, fold_file_size; // if the last save went to the results folder
    bool fold_failed;
    bool began_before_cut;
};

enum urgency {
    URGENCY_ROUTINE, // a passing obstacle can be waited out
    URGENCY_FULL,
    URGENCY_LAST, // nothing may stay in this process's memory alone
};

struct store store_new(void);
// Empties the ring. False, with errno, if its records must stay there.
bool store_drain(struct store *store, struct ring *ring, uint32_t thread, enum urgency urgency);
void store_free(struct store *store);
