#include "analysis/measures/counts.h"

#include <math.h>

unsigned counter_names(const struct recording *recording, const char *names[COUNTER_LIMIT])
{
    unsigned count = 0;
    for (size_t site = SITE_FIRST; site < recording->site_count && count < COUNTER_LIMIT; site++)
        if (recording->labels[site].type == LABEL_COUNTER &&
            recording->labels[site].number == count)
            names[count++] = recording->labels[site].text;
    return count;
}

static void add(struct totals *totals, const struct count *count)
{
    totals->all[count->key % COUNTER_LIMIT] += count->total;
    totals->wait[count->key % COUNTER_LIMIT] += MIN(count->wait, count->total);
    totals->is_counted = true;
}

// A reduction's bounds are not worth a reading, and a kernel does not run on the thread.
static bool has_counts(const struct construct *construct)
{
    return construct->gives & GIVES_TIME && !construct_is(construct, "reduction") &&
           !construct_is(construct, "kernel");
}

struct counts counts_merge(const struct run *run, const struct constructs *constructs)
{
    struct counts counts = {.constructs = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    if (!(counts.count = counter_names(run->recording, counts.names)))
        return counts;
    counts.threads = g_new0(struct totals, run->thread_count);
    for (guint i = 0; i < constructs->rows->len; i++)
        if (has_counts(constructs->rows->pdata[i]))
            g_hash_table_insert(counts.constructs, constructs->rows->pdata[i],
                                g_new0(struct totals, 1));
    for (size_t thread = 0; thread < run->thread_count; thread++) {
        const struct replay *replay = run->threads[thread].replay;
        for (uint32_t i = 0; i < replay->counts.count; i++) {
            const struct count *count = table_at(&replay->counts, i);
            uint64_t row = count->key / COUNTER_LIMIT;
            uint64_t key = row < replay->rows.count ? replay_row(replay, (uint32_t)row)->key : 0;
            struct totals *totals =
                g_hash_table_lookup(counts.constructs, constructs_find(constructs, key));
            if (totals)
                add(totals, count);
            if (row == 0) {
                add(&counts.threads[thread], count);
                add(&counts.whole, count);
            }
        }
    }
    return counts;
}

void counts_free(struct counts *counts)
{
    g_hash_table_unref(counts->constructs);
    g_free(counts->threads);
}

const struct totals *counts_of(const struct counts *counts, const struct construct *construct)
{
    return g_hash_table_lookup(counts->constructs, construct);
}

// `choices` has names for one thing between blanks, or with '+' parts of it. NAN if none is there.
static double work_of(const struct counts *counts, const struct totals *totals, const char *choices)
{
    double sum = NAN;
    g_auto(GStrv) names = g_strsplit(choices, " ", 0);
    for (char **name = names; *name && (isnan(sum) || **name == '+'); name++)
        for (unsigned i = 0; i < counts->count; i++) {
            const char *own = counts->names[i];
            own += g_str_has_prefix(own, "perf::") ? strlen("perf::") : 0;
            if (strcmp(own, *name + (**name == '+')) != 0)
                continue;
            sum = (isnan(sum) ? 0 : sum) + (double)(totals->all[i] - totals->wait[i]);
            break;
        }
    return sum;
}

unsigned counts_derive(const struct counts *counts, const struct totals *totals, uint64_t ns,
                       struct derived derived[MOST_DERIVED])
{
    static const struct {
        struct derived figure;
        const char *above, *below; // NULL: seconds
    } formulas[MOST_DERIVED] = {
        {{"ipc", "IPC", UNIT_RATIO, 0},
         "PAPI_TOT_INS INSTRUCTIONS",
         "PAPI_TOT_CYC CYCLES CPU-CYCLES"},
        {{"cache_miss_rate", "Cache misses", UNIT_SHARE, 0}, "CACHE-MISSES", "CACHE-REFERENCES"},
        {{"l1_miss_rate", "L1 misses", UNIT_SHARE, 0},
         "PAPI_L1_DCM L1-DCACHE-LOAD-MISSES",
         "PAPI_L1_DCA L1-DCACHE-LOADS"},
        {{"l2_miss_rate", "L2 misses", UNIT_SHARE, 0}, "PAPI_L2_TCM", "PAPI_L2_TCA"},
        {{"l3_miss_rate", "L3 misses", UNIT_SHARE, 0}, "PAPI_L3_TCM", "PAPI_L3_TCA"},
        {{"branch_miss_rate", "Branch misses", UNIT_SHARE, 0},
         "PAPI_BR_MSP BRANCH-MISSES",
         "PAPI_BR_INS BRANCHES BRANCH-INSTRUCTIONS"},
        {{"flops_per_second", "FLOP/s", UNIT_PER_SECOND, 0}, "PAPI_DP_OPS +PAPI_SP_OPS", NULL},
    };
    unsigned count = 0;
    for (size_t i = 0; i < MOST_DERIVED; i++) {
        double above = formulas[i].below ? NAN : work_of(counts, totals, "PAPI_FP_OPS");
        if (isnan(above))
            above = work_of(counts, totals, formulas[i].above);
        double below =
            formulas[i].below ? work_of(counts, totals, formulas[i].below) : (double)ns / 1e9;
        if (isnan(above) || isnan(below))
            continue;
        derived[count] = formulas[i].figure;
        derived[count++].value = below > 0 ? above / below : NAN;
    }
    return count;
}
