// An archive that is written in a temporary folder, and moves into place once it is whole.
#pragma once

#include <glib.h>
#include <otf2/otf2.h>
#include <stdatomic.h>
#include <stdbool.h>

#define ARCHIVE_NAME "traces"

struct draft {
    const char *results;
    char *folder;
    int error; // an errno
    OTF2_Archive *archive;
};

// The library has one error handler for the whole process.
extern _Atomic OTF2_ErrorCode archive_error;

// Forgets any earlier one.
void archive_watch_errors(void);

static inline bool archive_has_failed(void)
{
    return atomic_load_explicit(&archive_error, memory_order_relaxed) != OTF2_SUCCESS;
}

// `entries` bounds the length of any list in a definition. Any failure shows in draft_finish().
struct draft draft_open(const char *results, uint64_t entries);
bool draft_is_good(const struct draft *draft);
bool draft_finish(struct draft *draft, GError **error);
// Does nothing after draft_finish().
void draft_discard(struct draft *draft);

// Writes a location's table from the numbers in its events to the archive's, if it needs one.
void archive_map(OTF2_DefWriter *writer, OTF2_MappingType type, const uint32_t *numbers,
                 uint32_t count);
