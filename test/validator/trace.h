/* The state of the traced program, as the rules rebuild it from the events.
 *
 * A rule that returns bool depends on other locations. It returns false, having changed nothing
 * but the thread's obstacle, if an event with the same timestamp elsewhere may yet satisfy it. */
#pragma once

#include "stream.h"
#include "violation.h"

typedef struct Thread Thread;
typedef struct Team Team;

typedef struct {
    Region *region;
    OTF2_TimeStamp entered;
} Visit;

typedef struct {
    TaskId id;
    uint64_t instance; /* of the team; 0 outside any parallel region */
    OTF2_LocationRef created_on;
    OTF2_TimeStamp created;
    const Thread *running_on;
    GArray *visits; /* the Enter/Leave stack */
} Task;

/* One thread's part in one instance of a team. The outermost has no team. */
typedef struct Membership {
    struct Membership *outer;
    Team *team;
    const Comm *comm;
    uint64_t instance;
    uint32_t rank;
    Task *implicit;
    Task *current; /* NULL between a TaskComplete and the next TaskSwitch */
    struct {
        bool open;
        OTF2_TimeStamp time;
        unsigned depth; /* of the forking task's stack */
        Team *team;     /* NULL until the TeamBegin */
    } fork;
} Membership;

struct Thread {
    const Location *location;
    Stream *stream;
    OTF2_TimeStamp time; /* of the event being checked, or of the last one */
    Membership *membership;
    struct {
        const char *rule;
        char detail[160];
    } obstacle;
};

typedef struct {
    Definitions definitions;
    bool tasks_must_complete;
    GPtrArray *threads;
    GHashTable *teams;
    GHashTable *tasks; /* the explicit tasks that are alive */
    GHashTable *locks;
    uint64_t events;
    uint64_t forks;
    uint64_t team_begins;
    uint64_t tasks_created;
    uint64_t tasks_completed;
    uint64_t lock_acquisitions;
} Trace;

#define REJECT(thread, ...) reject_at((thread)->location->id, (thread)->time, __VA_ARGS__)

#define POSTPONE(thread, broken_rule, ...)                                                         \
    ((thread)->obstacle.rule = (broken_rule),                                                      \
     g_snprintf((thread)->obstacle.detail, sizeof(thread)->obstacle.detail, __VA_ARGS__), false)
