#include "offload/contents.h"

#include "capture/labels.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    TINY_BYTES = 512, // timing the hash would take longer than it does
    FREE_BYTES = 64 << 20,
    RUN_PER_HASHING = 64, // with the samples, that stays under 3 %
    SAMPLE_BYTES = 64,
    BYTES_PER_SAMPLE = 64 << 10,
    FEWEST_SAMPLES = TINY_BYTES / SAMPLE_BYTES,
    SAMPLES_AT_ONCE = 32,
    MOST_SAMPLES = 4096,
};

// Summed over threads.
static _Atomic uint64_t whole_bytes, hashing_ticks;

// Evenly spread, from the first byte to the last.
static uint64_t hash_samples(const char *bytes, size_t size)
{
    size_t count = FEWEST_SAMPLES + size / BYTES_PER_SAMPLE;
    count = count < MOST_SAMPLES ? count : MOST_SAMPLES;
    uint64_t hash = 0;
    for (size_t sample = 0; sample < count;) {
        // Gathered first, so that the cache misses overlap.
        char gathered[SAMPLES_AT_ONCE][SAMPLE_BYTES];
        size_t taken = 0;
        for (; taken < SAMPLES_AT_ONCE && sample < count; taken++, sample++)
            memcpy(gathered[taken], bytes + (size - SAMPLE_BYTES) * sample / (count - 1),
                   SAMPLE_BYTES);
        hash = XXH3_64bits_withSeed(gathered, taken * SAMPLE_BYTES, hash);
    }
    return hash;
}

static bool can_afford(size_t size, uint64_t now)
{
    const double slowest_bytes_per_second = 4e9;
    if (whole_bytes + size <= FREE_BYTES)
        return true;
    double cost = (double)size / slowest_bytes_per_second * (double)session.ticks_per_second;
    return ((double)hashing_ticks + cost) * (double)RUN_PER_HASHING <
           (double)(now - session.info.first.ticks);
}

struct fingerprint contents_hash(struct recorder *self, const struct data_operation *copy)
{
    const char *bytes = (const char *)copy->host;
    if (copy->bytes <= TINY_BYTES)
        return (struct fingerprint){XXH3_64bits(bytes, copy->bytes), 0, true};
    record(self, RECORD_OPERATION_BEGIN, OPERATION_HASHING, 0, 0);
    uint64_t began = clock_ticks();
    struct fingerprint contents = {hash_samples(bytes, copy->bytes), 0,
                                   can_afford(copy->bytes, began)};
    if (contents.has_whole) {
        whole_bytes += copy->bytes;
        contents.whole = XXH3_64bits(bytes, copy->bytes);
    }
    hashing_ticks += clock_ticks() - began;
    record(self, RECORD_OPERATION_END, OPERATION_HASHING, 0, 0);
    if (!contents.has_whole)
        record_tally(self, TALLY_SAMPLED, 0, copy->bytes, 0);
    return contents;
}

enum likeness {
    DIFFERENT,
    SAME_SAMPLES,
    SAME,
};

// Also makes `contents` the range's own.
static enum likeness compare(struct recorder *self, struct range *range,
                             const struct data_operation *copy, struct fingerprint contents)
{
    bool samples_agree = range->has_contents && range->sampled == contents.sampled;
    bool can_tell = samples_agree && contents.has_whole && range->has_whole;
    bool wholes_differ = can_tell && range->whole != contents.whole;
    if (wholes_differ) {
        range->do_samples_mislead = true;
        record_tally(self, TALLY_SAMPLES_MISLED, copy->site, 0, 0);
    }
    enum likeness likeness = !samples_agree || wholes_differ       ? DIFFERENT
                             : can_tell && range->is_whole_current ? SAME
                             : range->do_samples_mislead           ? DIFFERENT
                                                                   : SAME_SAMPLES;
    range->has_contents = true;
    range->sampled = contents.sampled;
    range->is_whole_current = contents.has_whole;
    // An older hash of the whole can still show later that the samples missed a change.
    range->has_whole = contents.has_whole || (samples_agree && range->has_whole);
    if (contents.has_whole)
        range->whole = contents.whole;
    return likeness;
}

static void record_verdict(struct recorder *self, enum tally_type verdict,
                           const struct data_operation *copy, enum likeness likeness)
{
    unsigned site =
        likeness == SAME ? copy->site : sites_labelled(copy->site, LABEL_SAMPLED, 0, NULL);
    record_tally(self, verdict, site, copy->bytes, waste_claim(copy->time));
}

bool contents_sent(struct recorder *self, const struct data_operation *copy,
                   struct fingerprint contents)
{
    struct range *range = waste_range(copy);
    if (!range)
        return false;
    enum likeness likeness = compare(self, range, copy, contents);
    if (likeness != DIFFERENT)
        record_verdict(self, range->came_from_device ? TALLY_SENT_BACK : TALLY_SENT_AGAIN, copy,
                       likeness);
    range->came_from_device = false;
    return likeness != DIFFERENT;
}

void contents_fetched(struct recorder *self, const struct data_operation *copy,
                      struct fingerprint contents)
{
    struct range *range = waste_range(copy);
    if (!range)
        return;
    enum likeness likeness = compare(self, range, copy, contents);
    if (likeness == DIFFERENT)
        range->came_from_device = true;
    else if (!range->came_from_device)
        record_verdict(self, TALLY_CAME_BACK, copy, likeness);
}

void contents_forget(const struct data_operation *copy)
{
    struct range *range = waste_range(copy);
    if (range)
        range->has_contents = false;
}
