// Feeds a replay one thread's records: its events file, then its ring.
#pragma once

#include "load/recording.h"

struct cursor {
    const struct recording *recording;
    const struct recorded_thread *thread;
    off_t offset;    // start at the thread's events_size to add only the ring to a fold
    off_t block_end; // beyond `offset` while the scratch block is only partly fed
    bool is_whole;   // once done: nothing is missing up to the replay's limit
};

// A replay for the thread that leaves records after `until` alone.
struct replay *cursor_new_replay(const struct cursor *cursor, uint64_t until);
// Feeds one block, or a slice of it. False once the replay has had all that can be read; any damage
// is then noted.
bool cursor_feed(struct cursor *cursor, struct replay *replay, struct block *scratch);
// Frees `scratch`. The next feed reads its block again.
void cursor_drop_block(struct cursor *cursor, struct block *scratch);
void cursor_feed_all(struct cursor *cursor, struct replay *replay);
