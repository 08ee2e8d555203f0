/* One location's events, with the checks that need no other location: references, time, count. */
#pragma once

#include "definitions.h"

typedef enum {
    EVENT_OTHER,
    EVENT_ENTER,
    EVENT_LEAVE,
    EVENT_FORK,
    EVENT_JOIN,
    EVENT_TEAM_BEGIN,
    EVENT_TEAM_END,
    EVENT_TASK_CREATE,
    EVENT_TASK_SWITCH,
    EVENT_TASK_COMPLETE,
    EVENT_ACQUIRE,
    EVENT_RELEASE
} EventKind;

typedef struct {
    const Comm *team;
    uint32_t creator;
    uint32_t generation;
} TaskId;

typedef struct {
    OTF2_TimeStamp time;
    EventKind kind;
    union {
        Region *region;
        const Comm *team;
        TaskId task;
        struct {
            uint32_t id;
            uint32_t order;
        } lock;
    };
} Event;

typedef struct Stream Stream;

/* Selects every location; call once, before opening streams. */
void streams_prepare(OTF2_Reader *reader, const Definitions *definitions);

Stream *stream_open(OTF2_Reader *reader, const Definitions *definitions, const Location *location);

/* The event `ahead` places after the next one, or NULL past the end. Valid until the next call. */
const Event *stream_peek(Stream *stream, unsigned ahead);

void stream_advance(Stream *stream);
