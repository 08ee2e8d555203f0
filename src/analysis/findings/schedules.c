#include "analysis/findings/schedules.h"

#include "analysis/costs.h"

#include <inttypes.h>

enum {
    // With fewer, the last chunks leave threads idle; with more, a replay takes too long.
    FEWEST_CHUNKS_PER_THREAD = 16,
    MOST_CHUNKS_PER_THREAD = 128,
};

enum policy {
    POLICY_STATIC,
    POLICY_GUIDED,
    POLICY_DYNAMIC,
};

struct model {
    double before[COST_BINS + 1]; // the cost of one execution up to each bin, in ns
    uint64_t iterations;
    uint64_t threads;
};

static uint64_t team_of(const struct construct *loop)
{
    return MAX(1, loop->blamed_team ? loop->blamed_team : loop->shares->len);
}

double loop_iterations(const struct construct *loop)
{
    return (double)loop->iterations * (double)team_of(loop) / (double)MAX(1, loop->count);
}

double loop_blamed_iterations(const struct construct *loop, enum blame blame)
{
    return loop->blamed_iterations[blame] > 0 ? loop->blamed_iterations[blame]
                                              : loop_iterations(loop);
}

static double contended_chunk_ns(const struct construct *loop)
{
    uint64_t team = team_of(loop);
    return (double)(team == 1 ? CHUNK_COST_NS
                              : MAX(CONTENDED_CHUNK_NS, team * CONTENDED_CHUNK_NS_PER_THREAD));
}

double loop_most_chunk_cost_ns(const struct construct *loop)
{
    // Such a team did not queue at one counter: libomp can give each thread its own.
    bool outran_a_counter =
        construct_spread(loop).work_ns < loop->chunks * team_of(loop) * FASTEST_COUNTER_NS;
    return outran_a_counter ? MIN(contended_chunk_ns(loop), (double)CONTENDED_CHUNK_NS)
                            : contended_chunk_ns(loop);
}

double loop_tiny_chunk_ns(const struct construct *loop)
{
    return MAX((double)TINY_CHUNK_NS, 2 * contended_chunk_ns(loop));
}

// False unless every part of the loop was recorded.
static bool build_model(const struct profile *profile, const struct construct *loop,
                        struct model *model)
{
    const struct join *join = profile->run->join;
    double ticks[COST_BINS] = {0}, total = 0;
    for (uint32_t i = 0; join && i < join->loops.count; i++) {
        const struct loop_costs *costs = table_at(&join->loops, i);
        for (int bin = 0;
             bin < COST_BINS && constructs_find(&profile->constructs, costs->key) == loop; bin++) {
            ticks[bin] += costs->ticks[bin];
            total += costs->ticks[bin];
        }
    }
    *model =
        (struct model){.iterations = (uint64_t)(loop_blamed_iterations(loop, BLAME_UNEVEN) + 0.5),
                       .threads = team_of(loop)};
    double execution_ns = (double)construct_spread(loop).work_ns * (double)model->threads /
                          (double)MAX(1, loop->count);
    for (int bin = 0; bin < COST_BINS; bin++) {
        if (!(ticks[bin] > 0))
            return false;
        model->before[bin + 1] = model->before[bin] + ticks[bin] / total * execution_ns;
    }
    return model->iterations > 0;
}

static double cost_before(const struct model *model, uint64_t iteration)
{
    double place = (double)iteration / (double)model->iterations * (double)COST_BINS;
    int bin = MIN((int)place, COST_BINS - 1);
    return model->before[bin] + (place - bin) * (model->before[bin + 1] - model->before[bin]);
}

static double replay_schedule(const struct model *model, enum policy policy, uint64_t chunk)
{
    g_autofree double *busy = g_new0(double, model->threads);
    double longest = 0, counter_free = 0;
    for (uint64_t next = 0, turn = 0; next < model->iterations; turn++) {
        uint64_t left = model->iterations - next, thread = turn % model->threads;
        for (uint64_t other = 0; policy != POLICY_STATIC && other < model->threads; other++)
            thread = busy[other] < busy[thread] ? other : thread;
        // libomp's guided chunks are half of an even share of what is left.
        uint64_t size = policy == POLICY_GUIDED ? MAX(chunk, left / (2 * model->threads)) : chunk;
        size = MIN(size, left);
        if (policy != POLICY_STATIC) {
            busy[thread] = MAX(busy[thread], counter_free);
            counter_free = busy[thread] + (double)CONTENDED_CHUNK_NS_PER_THREAD;
        }
        busy[thread] += cost_before(model, next + size) - cost_before(model, next) +
                        (policy == POLICY_STATIC ? 0 : CHUNK_COST_NS);
        longest = MAX(longest, busy[thread]);
        next += size;
    }
    return longest;
}

// A static schedule is replayed only without a chunk size: the bins hide what differs between
// neighbouring iterations, to which dealing them out in turn is sensitive.
static char *best_schedule(const struct model *model)
{
    const double must_gain = 0.99; // over a schedule that asks less of the runtime
    uint64_t even_share = (model->iterations + model->threads - 1) / model->threads;
    double best = replay_schedule(model, POLICY_STATIC, even_share);
    char *advice = g_strdup("schedule(static)");
    double time = replay_schedule(model, POLICY_GUIDED, 1);
    for (uint64_t chunk = UINT64_C(1) << g_bit_storage(even_share), policy = POLICY_GUIDED;
         chunk > 0 && chunk * MOST_CHUNKS_PER_THREAD >= even_share;
         chunk /= 2, policy = POLICY_DYNAMIC) {
        if (policy == POLICY_DYNAMIC)
            time = replay_schedule(model, POLICY_DYNAMIC, chunk);
        if (time < must_gain * best) {
            best = time;
            g_free(advice);
            advice = policy == POLICY_GUIDED
                         ? g_strdup("schedule(guided)")
                         : g_strdup_printf("schedule(dynamic, %" PRIu64 ")", chunk);
        }
    }
    return advice;
}

// The smallest power of two whose chunks take `enough_ns`, or the largest that leaves enough
// chunks.
static uint64_t chunk_taking(const struct construct *loop, double iterations, double enough_ns,
                             double iteration_ns)
{
    double largest = iterations / (double)(team_of(loop) * FEWEST_CHUNKS_PER_THREAD);
    uint64_t chunk = 1;
    while ((double)chunk * iteration_ns < enough_ns && 2 * (double)chunk <= largest)
        chunk *= 2;
    return chunk;
}

char *schedule_coarser(const struct construct *loop)
{
    const double shortest_iteration_ns = 1, worthwhile_growth = 4;
    double iterations = (double)MAX(1, loop->iterations);
    double iteration_ns = (loop->grain_work_ns - loop->blame_ns[BLAME_RUNTIME]) / iterations;
    uint64_t chunk =
        chunk_taking(loop, loop_iterations(loop), (double)GRAIN_FACTOR * contended_chunk_ns(loop),
                     MAX(shortest_iteration_ns, iteration_ns));
    // A short loop has no room for chunks that would help.
    if ((double)chunk < worthwhile_growth * iterations / loop->grains)
        return g_strdup("try schedule(static)");
    return g_strdup_printf("try schedule(static), or schedule(dynamic, %" PRIu64 ")", chunk);
}

char *schedule_advice(const struct profile *profile, const struct construct *loop,
                      bool *is_replayed)
{
    const double margin = 1.25;
    struct model model;
    // One chunk a thread says nothing about the costs within it.
    *is_replayed = loop->chunks > loop->count && build_model(profile, loop, &model);
    if (*is_replayed)
        return best_schedule(&model);
    double iteration_ns = (double)construct_spread(loop).work_ns / (double)MAX(1, loop->iterations);
    return g_strdup_printf("schedule(dynamic, %" PRIu64 ")",
                           chunk_taking(loop, loop_blamed_iterations(loop, BLAME_UNEVEN),
                                        margin * loop_tiny_chunk_ns(loop), iteration_ns));
}
