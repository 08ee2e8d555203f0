// Uses that only a call's arguments reveal, and for which libomp can't be made to act as libgomp.
#pragma once

enum difference {
    HUGE_STEP,
    SCRATCH_MEMORY,
    EMPTY_DOACROSS,
    REPEATED_DOACROSS,
    TEAMS_WIDTH,
    NEST_LOCK_OWNER,
    THREAD_LOCAL_PAUSE,
    SPECIAL_ALLOCATOR,
    DIFFERENCE_COUNT,
};

// One line on stderr, the first time for each difference.
__attribute__((cold)) void announce(enum difference difference, const char *call);
