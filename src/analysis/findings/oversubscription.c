#include "analysis/findings/oversubscription.h"

#include "support/tables.h"
#include "support/text.h"

// Threads that may run on the same CPUs.
struct binding {
    uint64_t key;
    GArray *times; // of struct thread_time
};

// The binding with the most threads at once beyond its CPUs, as a key_pair() of first and count.
static uint64_t most_crowded(const struct run *run, uint32_t *threads)
{
    struct table bindings;
    tables_start(&bindings, sizeof(struct binding));
    for (size_t i = 0; i < run->thread_count; i++) {
        const struct progress *thread = &run->threads[i].replay->is;
        struct thread_time time = thread_time_of(run, i);
        if (!time.is_counted || !thread->cpus)
            continue;
        struct binding *binding =
            tables_entry(&bindings, key_pair(thread->first_cpu, thread->cpus));
        if (!binding->times)
            binding->times = g_array_new(false, false, sizeof time);
        g_array_append_val(binding->times, time);
    }
    uint64_t worst = 0;
    uint32_t worst_excess = 0;
    for (uint32_t i = 0; i < bindings.count; i++) {
        const struct binding *binding = table_at(&bindings, i);
        uint32_t at_once = most_alive(binding->times), cpus = (uint32_t)binding->key;
        if (at_once > cpus && at_once - cpus > worst_excess) {
            worst_excess = at_once - cpus;
            worst = binding->key;
            *threads = at_once;
        }
        g_array_unref(binding->times);
    }
    table_free(&bindings);
    return worst;
}

bool oversubscription_find(const struct profile *profile, struct finding *finding)
{
    *finding = (struct finding){.kind = "oversubscription"};
    uint32_t threads = profile->efficiency.most_at_once,
             cpus = profile->recording->info.usable_cpus;
    if (cpus && threads > cpus) {
        finding->cause = g_strdup_printf("%u threads share %u CPU%s, which distorts every figure",
                                         threads, cpus, plural(cpus));
        finding->advice = g_strdup_printf("try OMP_NUM_THREADS=%u, or ask for more CPUs", cpus);
        return true;
    }
    uint64_t binding = most_crowded(profile->run, &threads);
    if (!binding)
        return false;
    uint32_t first = (uint32_t)(binding >> 32);
    cpus = (uint32_t)binding;
    finding->cause =
        cpus == 1 ? g_strdup_printf("%u threads are bound to CPU %u", threads, first)
                  : g_strdup_printf("%u threads are bound to the same %u CPUs", threads, cpus);
    finding->advice = g_strdup("try OMP_PLACES=cores OMP_PROC_BIND=spread");
    return true;
}
