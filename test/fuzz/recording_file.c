// A libFuzzer target for each reader. The input takes the place of the file FUZZ_FILE of the
// recording in the results folder FUZZ_FOLDER, and then the whole report runs.
#include "command/results/report.h"
#include "record/process.h"
#include "record/ring.h"

#include <glib.h>
#include <unistd.h>

enum {
    HEADER_BYTES = 8, // of a block: its size, then its checksum
};

static const struct {
    const char *name;
    enum recording_file file;
    off_t first_block; // -1 if there are none
} targets[] = {
    {"process", FILE_PROCESS, PROCESS_OFFSET}, {"sites", FILE_SITES, 0},
    {"thread-0.events", FILE_EVENTS, 0},       {"thread-0.ring", FILE_RING, -1},
    {"thread-0.fold0", FILE_FOLD_EVEN, 0},
};

// Otherwise no mutation would get past the checksums.
static void seal_blocks(const char *folder, enum recording_file file, off_t offset,
                        const uint8_t *data, size_t size)
{
    while (offset >= 0 && (size_t)offset + HEADER_BYTES <= size) {
        uint32_t length;
        memcpy(&length, data + offset, sizeof length);
        struct iovec part = {(void *)(data + offset + HEADER_BYTES), length};
        if (length > size - (size_t)offset - HEADER_BYTES ||
            !block_write(folder, file, 0, &offset, &part, 1))
            return;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *results = getenv("FUZZ_FOLDER");
    size_t target = 0;
    while (g_strcmp0(targets[target].name, getenv("FUZZ_FILE")) != 0)
        if (++target == G_N_ELEMENTS(targets))
            abort();

    struct folders folders;
    char path[PATH_MAX];
    folders_name_stored(&folders, results);
    file_path(path, folders.stored, targets[target].file, 0);
    unlink(path);
    g_autofree char *bytes = g_memdup2(data, size);
    if (targets[target].file == FILE_RING && size >= sizeof(struct ring))
        memset(bytes + offsetof(struct ring, seal), 0, sizeof(uint32_t));
    if (!g_file_set_contents_full(path, size ? bytes : "", (gssize)size, 0, 0600, NULL))
        abort();
    seal_blocks(folders.stored, targets[target].file, targets[target].first_block, data, size);
    report_folder(results, stdout);
    return 0;
}
