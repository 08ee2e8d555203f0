// Where the threads' time went, in the model of BSC's TALP.
#pragma once

#include "analysis/constructs.h"

struct thread_time {
    uint32_t thread;
    const char *type;
    bool is_counted;             // as one of the program's OpenMP threads
    uint64_t begin_ns, end_ns;   // since the start of the process
    uint64_t ns[ACTIVITY_COUNT]; // adds up to the wall time
    uint64_t start_up_ns;        // the part of the tool's time that lies before the first record
    uint64_t imbalance_ns;       // of its waits and the runtime's time
};

struct efficiency {
    uint32_t threads;      // in the whole run
    uint32_t most_at_once; // P
    // Shares of P times the wall time that were lost.
    double serial_loss, imbalance_loss, scheduling_loss;
    double parallel, serial, load_balance, scheduling;
};

struct thread_time thread_time_of(const struct run *run, size_t index);
// Of an array of struct thread_time; at least 1.
uint32_t most_alive(const GArray *times);
// From 0 to 1; 1 of nothing.
double efficiency_ratio(double part, double whole);
// Fills in the product and the losses, from the three factors.
void efficiency_complete(struct efficiency *result);
struct efficiency efficiency_of(const struct run *run);

struct region_efficiency {
    double parallel, load_balance, scheduling;
};

// For the row of each parallel and teams construct, by the construct. The caller frees the table.
GHashTable *efficiency_of_regions(const struct run *run, const struct constructs *constructs);
