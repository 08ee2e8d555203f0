// Work with counts that are known in advance, and few barriers, so that a busy machine is no
// slower.
#pragma once

enum {
    REGIONS = 4,
    ROUNDS = 4000, // fills a ring several times
};

static volatile _Thread_local int sink;

static inline void work(int rounds)
{
    for (int region = 0; region < REGIONS; region++) {
#pragma omp parallel num_threads(2) // @region
        for (int round = 0; round < rounds; round++) {
#pragma omp for nowait // @loop
            for (int i = 0; i < 2; i++)
                sink = i;
#pragma omp task // @task
            sink = round;
        }
    }
}
