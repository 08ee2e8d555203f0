// Decodes each thread's records into questions, on other CPUs, one batch ahead of the join.
#pragma once

#include "load/cursor.h"

struct feed {
    struct question_queue filling;
    struct question_queue taken;
    struct cursor cursor;
    struct block block;
    struct replay *replay; // NULL once it has asked everything
    bool is_main, is_helper;
    bool is_filled;
};

struct feeds {
    struct feed *of_thread; // as in the recording
    size_t count;
    size_t batch; // questions
    uint64_t end;
    GThreadPool *decoders; // NULL for a recording too small to need them
    GMutex lock;
    GCond filled;
};

void feeds_start(struct feeds *feeds, const struct recording *recording, uint64_t end);
// Puts the thread's next questions into `taken`. False if it has no more.
bool feeds_take(struct feeds *feeds, size_t thread);
// After every thread's last questions.
void feeds_finish(struct feeds *feeds);
