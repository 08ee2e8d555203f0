// Stands in for PAPI on a processor with four counters, whose events grow by fixed steps with each
// read. With MOCK_KNOWS_NOTHING it is one that is too old to count anything.
#include <papi.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum {
    COUNTERS = 4,
    SETS = 256,
};

static const struct {
    const char *name;
    long long step;
} events[] = {
    {"PAPI_TOT_INS", 3000}, {"PAPI_TOT_CYC", 2000},          {"PAPI_BR_INS", 400},
    {"PAPI_BR_MSP", 20},    {"perf::CACHE-REFERENCES", 100}, {"perf::CACHE-MISSES", 25},
    {"PAPI_DP_OPS", 500},   {"perf::TASK-CLOCK", 1},
};

static struct set {
    long long steps[COUNTERS], reads;
    int count;
} sets[SETS];
static int sets_made;

int PAPI_add_named_event(int set, const char *name)
{
    for (size_t i = 0; i < sizeof events / sizeof *events && !getenv("MOCK_KNOWS_NOTHING"); i++)
        if (strcmp(events[i].name, name) == 0) {
            if (sets[set].count == COUNTERS)
                return PAPI_ECNFLCT;
            sets[set].steps[sets[set].count++] = events[i].step;
            return PAPI_OK;
        }
    return PAPI_ENOEVNT;
}

int PAPI_read(int set, long long *values)
{
    sets[set].reads++;
    for (int i = 0; i < sets[set].count; i++)
        values[i] = sets[set].steps[i] * sets[set].reads;
    return PAPI_OK;
}

int PAPI_create_eventset(int *set)
{
    *set = sets_made++ % SETS;
    return PAPI_OK;
}

char *PAPI_strerror(int status)
{
    return "mock";
}

#define ANSWER(status, function, ...)                                                              \
    int PAPI_##function(__VA_ARGS__)                                                               \
    {                                                                                              \
        return status;                                                                             \
    }
ANSWER(version, library_init, int version)
ANSWER(PAPI_OK, thread_init, unsigned long (*id)(void))
ANSWER(PAPI_OK, unregister_thread, void)
ANSWER(PAPI_OK, start, int set)
ANSWER(PAPI_OK, stop, int set, long long *values)
ANSWER(PAPI_OK, cleanup_eventset, int set)
ANSWER(PAPI_OK, destroy_eventset, int *set)
ANSWER(PAPI_ENOEVNT, enum_event, int *code, int step)
ANSWER(PAPI_ENOEVNT, event_name_to_code, const char *name, int *code)
ANSWER(PAPI_ENOEVNT, event_code_to_name, int code, char *name)
