#include "offload/contents.h"

#include "capture/labels.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    TINY_BYTES = 512, // timing the hash would take longer than it does
    FREE_BYTES = 64 << 20,
    SAMPLE_BYTES = 64,
    BYTES_PER_SAMPLE = 64 << 10,
    FEWEST_SAMPLES = TINY_BYTES / SAMPLE_BYTES,
    SAMPLES_AT_ONCE = 32,
    MOST_SAMPLES = 4096,
};

// Shares of the run so far. Samples pause and resume at different ones, so that they come in
// stretches, within which copies can be compared.
#define WHOLE_BELOW 0.015
#define RESUME_BELOW 0.020
#define PAUSE_ABOVE 0.025

// Summed over threads. The ticks leave out those for the first FREE_BYTES.
static _Atomic uint64_t whole_bytes, hashing_ticks;

// Evenly spread, from the first byte to the last.
static uint64_t hash_samples(const char *bytes, size_t size)
{
    size_t count = FEWEST_SAMPLES + size / BYTES_PER_SAMPLE;
    count = count < MOST_SAMPLES ? count : MOST_SAMPLES;
    size_t stride = (size - SAMPLE_BYTES) / (count - 1);
    uint64_t hash = 0;
    for (size_t sample = 0; sample < count;) {
        // Gathered first, so that the cache misses overlap.
        char gathered[SAMPLES_AT_ONCE][SAMPLE_BYTES];
        size_t taken = 0;
        for (; taken < SAMPLES_AT_ONCE && sample < count; taken++, sample++)
            memcpy(gathered[taken],
                   bytes + (sample + 1 < count ? sample * stride : size - SAMPLE_BYTES),
                   SAMPLE_BYTES);
        hash = XXH3_64bits_withSeed(gathered, taken * SAMPLE_BYTES, hash);
    }
    return hash;
}

static enum extent affordable(const struct data_operation *copy)
{
    const double slowest_bytes_per_second = 4e9;
    static _Atomic bool is_paused;
    if (whole_bytes + copy->bytes <= FREE_BYTES)
        return HASHED_WHOLE;
    double run = (double)(copy->time.end - session.info.first.ticks), spent = (double)hashing_ticks;
    double cost = (double)copy->bytes / slowest_bytes_per_second * (double)session.ticks_per_second;
    if (spent + cost < WHOLE_BELOW * run)
        return HASHED_WHOLE;
    bool pauses = spent > (is_paused ? RESUME_BELOW : PAUSE_ABOVE) * run;
    if (pauses != is_paused)
        is_paused = pauses;
    return pauses ? HASHED_NOTHING : HASHED_SAMPLES;
}

struct fingerprint contents_hash(struct recorder *self, const struct data_operation *copy)
{
    const char *bytes = (const char *)copy->host;
    if (copy->bytes <= TINY_BYTES)
        return (struct fingerprint){XXH3_64bits(bytes, copy->bytes), 0, HASHED_WHOLE};
    struct fingerprint contents = {.extent = affordable(copy)};
    if (contents.extent != HASHED_WHOLE)
        record_tally(self, contents.extent ? TALLY_SAMPLED : TALLY_UNHASHED, 0, copy->bytes, 0);
    if (contents.extent == HASHED_NOTHING)
        return contents;
    uint64_t began = record_timed(self, RECORD_OPERATION_BEGIN, OPERATION_HASHING, 0);
    contents.sampled = hash_samples(bytes, copy->bytes);
    bool is_free = false;
    if (contents.extent == HASHED_WHOLE) {
        is_free = (whole_bytes += copy->bytes) <= FREE_BYTES;
        contents.whole = XXH3_64bits(bytes, copy->bytes);
    }
    uint64_t ticks = record_timed(self, RECORD_OPERATION_END, OPERATION_HASHING, 0) - began;
    hashing_ticks += is_free ? 0 : ticks;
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
    bool has_whole = contents.extent == HASHED_WHOLE;
    bool samples_agree = contents.extent != HASHED_NOTHING && range->has_contents &&
                         range->sampled == contents.sampled;
    bool can_tell = samples_agree && has_whole && range->has_whole;
    bool wholes_differ = can_tell && range->whole != contents.whole;
    if (wholes_differ) {
        range->do_samples_mislead = true;
        record_tally(self, TALLY_SAMPLES_MISLED, copy->site, 0, 0);
    }
    enum likeness likeness = !samples_agree || wholes_differ       ? DIFFERENT
                             : can_tell && range->is_whole_current ? SAME
                             : range->do_samples_mislead           ? DIFFERENT
                                                                   : SAME_SAMPLES;
    range->has_contents = contents.extent != HASHED_NOTHING;
    range->sampled = contents.sampled;
    range->is_whole_current = has_whole;
    // An older hash of the whole can still show later that the samples missed a change.
    range->has_whole = has_whole || (samples_agree && range->has_whole);
    if (has_whole)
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
    // A kernel may well compute the same result twice.
    bool may_be_result =
        range->came_from_device && device_is_used_since(copy->device, range->uses_before_fetch);
    range->uses_before_fetch = copy->device->uses;
    if (likeness == DIFFERENT)
        range->came_from_device = true;
    else if (!may_be_result)
        record_verdict(self, TALLY_CAME_BACK, copy, likeness);
}
