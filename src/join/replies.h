// The join's replies to each thread, on their way to the second replay. All but a thread's newest
// lie in a temporary file, so memory doesn't grow with the run.
#pragma once

#include "replay/hooks.h"

#include <glib.h>
#include <stdatomic.h>
#include <string.h>

struct reply_file {
    const char *folder;
    int fd; // -1 until it is needed
    off_t size;
    _Atomic int error;
};

struct replies {
    struct reply_file *file;
    GArray *chunk_offsets;
    char *newest;
    uint32_t used, capacity;
};

// Where a reply lies among its thread's.
typedef uint64_t reply_place;

enum {
    REPLY_CHUNK_BYTES = 64 * 1024,
};

void replies_free(struct replies *replies);
void replies_make_room(struct replies *replies);
void replies_amend(struct replies *replies, reply_place place, enum question_type type,
                   const struct reply *reply);

static inline reply_place replies_add(struct replies *replies, enum question_type type,
                                      struct reply reply)
{
    if (replies->used + sizeof reply > replies->capacity)
        replies_make_room(replies);
    memcpy(replies->newest + replies->used, &reply, reply_size(type));
    reply_place place = (uint64_t)replies->chunk_offsets->len * REPLY_CHUNK_BYTES + replies->used;
    replies->used += reply_size(type);
    return place;
}

// Start with only `replies` set, and free `buffer` afterwards.
struct reply_reader {
    const struct replies *replies;
    guint next_chunk;
    char *buffer;
    const char *at, *end;
};

// A replay's `ask` hook.
void reply_reader_answer(void *reader, const struct question *question, struct reply *reply);
