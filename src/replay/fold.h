// A replay saved in mid-run: its tables, its stack and its position, as one block. Blocks of later
// records may follow it in its file.
#pragma once

#include "record/files.h"
#include "replay/replay.h"

// Returns the block's size, or 0 with errno.
off_t fold_save(const struct replay *replay, const char *folder, enum recording_file file);

// NULL unless the bytes are a fold that can safely be fed and finished.
struct replay *fold_restore(uint32_t thread, const void *bytes, size_t size);
