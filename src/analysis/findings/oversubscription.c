#include "analysis/findings/oversubscription.h"

#include "support/order.h"
#include "support/text.h"

struct placement placement_of(const struct run *run, size_t index)
{
    const struct progress *thread = &run->threads[index].replay->is;
    struct thread_time time = thread_time_of(run, index);
    // Not from the start of the process, which is known only to some milliseconds.
    return (struct placement){.first_cpu = thread->first_cpu,
                              .cpus = time.is_counted ? thread->cpus : 0,
                              .begin_ns =
                                  MIN(time.end_ns, moment_ns(&run->timebase, thread->begin)),
                              .end_ns = time.end_ns};
}

static int by_cpus(const void *a, const void *b)
{
    const struct placement *one = a, *other = b;
    if (one->host != other->host)
        return ASCENDING(one->host, other->host);
    if (one->first_cpu != other->first_cpu)
        return ASCENDING(one->first_cpu, other->first_cpu);
    return ASCENDING(one->cpus, other->cpus);
}

static int by_cpus_and_rank(const void *a, const void *b)
{
    const struct placement *one = a, *other = b;
    return by_cpus(a, b) ? by_cpus(a, b) : ASCENDING(one->rank, other->rank);
}

// Those from `*next` on that `compare` finds equal: the most at once. Leaves `*next` after them.
static uint32_t count_group(const GArray *placements, guint *next, GCompareFunc compare)
{
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(struct thread_time));
    const struct placement *first = &g_array_index(placements, struct placement, *next);
    for (const struct placement *at = first; *next < placements->len && compare(first, at) == 0;
         at++, ++*next) {
        struct thread_time time = {.begin_ns = at->begin_ns, .end_ns = at->end_ns};
        g_array_append_val(times, time);
    }
    return most_alive(times);
}

static struct crowd most_crowded(GArray *placements, bool needs_several_ranks)
{
    g_array_sort(placements, by_cpus_and_rank);
    struct crowd worst = {0};
    for (guint next = 0; next < placements->len;) {
        guint at = next;
        struct placement first = g_array_index(placements, struct placement, at);
        uint32_t threads = count_group(placements, &next, by_cpus), of_one_rank = 0;
        while (needs_several_ranks && at < next) {
            uint32_t own = count_group(placements, &at, by_cpus_and_rank);
            of_one_rank = MAX(of_one_rank, own);
        }
        if (threads > MAX(first.cpus, of_one_rank) &&
            threads - first.cpus > worst.threads - worst.first.cpus)
            worst = (struct crowd){first, threads};
    }
    return worst;
}

struct crowd oversubscription_among_ranks(GArray *placements)
{
    return most_crowded(placements, true);
}

static struct crowd most_crowded_in(const struct run *run)
{
    g_autoptr(GArray) placements = g_array_new(false, false, sizeof(struct placement));
    for (size_t i = 0; i < run->thread_count; i++) {
        struct placement placement = placement_of(run, i);
        if (placement.cpus)
            g_array_append_val(placements, placement);
    }
    return most_crowded(placements, false);
}

bool oversubscription_find(const struct profile *profile, struct finding *finding)
{
    *finding = (struct finding){.kind = OVERSUBSCRIPTION};
    uint32_t threads = profile->efficiency.most_at_once,
             cpus = profile->recording->info.usable_cpus;
    if (cpus && threads > cpus) {
        finding->cause = g_strdup_printf("%u threads share %u CPU%s, which distorts every figure",
                                         threads, cpus, plural(cpus));
        finding->advice = g_strdup_printf("try OMP_NUM_THREADS=%u, or ask for more CPUs", cpus);
        return true;
    }
    struct crowd crowd = most_crowded_in(profile->run);
    if (!crowd.threads)
        return false;
    threads = crowd.threads;
    cpus = crowd.first.cpus;
    finding->cause =
        cpus == 1
            ? g_strdup_printf("%u threads are bound to CPU %u", threads, crowd.first.first_cpu)
            : g_strdup_printf("%u threads are bound to the same %u CPUs", threads, cpus);
    finding->advice = g_strdup("try OMP_PLACES=cores OMP_PROC_BIND=spread");
    return true;
}
