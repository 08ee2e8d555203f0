// A process's place in a parallel job, from what MPI launchers and Slurm put in its environment.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define RANK_UNNAMED_JOB "job"

struct rank {
    uint32_t number;
    uint32_t size; // 0 if unknown
    char job[32];  // the same for all ranks, fit for a file name, and as unique as can be told
};

// False outside a job, and in a job of one.
bool rank_find(struct rank *rank);
