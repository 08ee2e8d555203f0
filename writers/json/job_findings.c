#include "job_findings.h"

#include "analysis/findings/oversubscription.h"
#include "rows.h"
#include "support/order.h"
#include "support/text.h"
#include "values.h"

// Nanoseconds. As doubles they can't overflow, whatever a profile says.
struct member {
    double serial;
    double gain_of_all, gain; // of its findings, and of the one being weighed
    double advance;           // how much earlier it would start
};

struct moment {
    uint64_t ns;
    guint member;
    bool is_end;
};

struct job_findings {
    GArray *members, *moments, *placements;
    double least_serial;
};

struct job_findings *job_findings_new(void)
{
    struct job_findings job = {g_array_new(false, false, sizeof(struct member)),
                               g_array_new(false, false, sizeof(struct moment)),
                               g_array_new(false, false, sizeof(struct placement)), G_MAXDOUBLE};
    return g_memdup2(&job, sizeof job);
}

static double serial_ns(const json_t *profile)
{
    double wall = (double)number_at(profile, "wall_ns");
    double threads = (double)number_at(profile, "most_threads_at_once");
    if (threads > 1)
        return wall * (1 - efficiency_at(profile, "serial")) * threads / (threads - 1);
    // A lone thread leaves none idle.
    g_autoptr(GArray) rows = profile_rows(profile);
    for (guint i = 0; i < rows->len; i++)
        if (g_str_equal(g_array_index(rows, struct profile_row, i).kind, "parallel"))
            wall -= (double)g_array_index(rows, struct profile_row, i).longest_ns;
    return MAX(0, wall);
}

static void add_placements(struct job_findings *job, int rank, uint64_t start_ns,
                           const json_t *profile)
{
    const json_t *threads = json_object_get(profile, "thread_times");
    for (size_t i = 0; i < json_array_size(threads); i++) {
        const json_t *thread = json_array_get(threads, i);
        struct placement placement = {.host = g_quark_from_string(string_at(profile, "host")),
                                      .first_cpu = (uint32_t)number_at(thread, "first_cpu"),
                                      .cpus = (uint32_t)number_at(thread, "cpus"),
                                      .rank = rank,
                                      .process = job->members->len,
                                      .begin_ns = start_ns + number_at(thread, "begin_ns"),
                                      .end_ns = start_ns + number_at(thread, "end_ns") +
                                                number_at(profile, "paused_ns")};
        if (placement.cpus)
            g_array_append_val(job->placements, placement);
    }
}

void job_findings_add(struct job_findings *job, const struct job_process *process,
                      uint64_t start_ns, json_t *profile)
{
    guint index = job->members->len;
    struct member member = {.serial = serial_ns(profile)};
    const json_t *findings = json_object_get(profile, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *finding = json_array_get(findings, i);
        uint64_t gain = number_at(finding, "gain_ns");
        member.gain_of_all += (double)gain;
        set(finding, "max_gain_ns", number(gain));
        set(finding, "worst_process", text(process->name));
        set(finding, "per_process",
            json_pack("{s[o] s[o]}", "process", number(index), "gain_ns", number(gain)));
    }
    if (process->rank >= 0)
        add_placements(job, process->rank, start_ns, profile);
    uint64_t end_ns = start_ns + number_at(profile, "wall_ns") + number_at(profile, "paused_ns");
    struct moment life[] = {{start_ns, index, false}, {end_ns, index, true}};
    g_array_append_vals(job->moments, life, G_N_ELEMENTS(life));
    g_array_append_val(job->members, member);
    job->least_serial = MIN(job->least_serial, member.serial);
}

// Each includes those before it.
enum assumption {
    AS_MEASURED,
    // Waiting in MPI looks like serial code, and shrinks when the rank that is waited for does.
    EXTRA_SERIAL_TIME_IS_WAITING,
    OTHER_FINDINGS_ARE_FIXED,
};

// When the job would end. A process starts as much earlier as all that ended before it would end.
static double predict_end(const struct job_findings *job, enum assumption assumed, bool is_fixed)
{
    double measured = 0, predicted = 0;
    bool has_any_ended = false;
    for (guint i = 0; i < job->moments->len; i++) {
        const struct moment *moment = &g_array_index(job->moments, struct moment, i);
        struct member *member = &g_array_index(job->members, struct member, moment->member);
        if (!moment->is_end) {
            member->advance = measured - predicted;
            continue;
        }
        measured = (double)moment->ns;
        double end = measured - member->advance - (is_fixed ? member->gain : 0);
        if (assumed >= EXTRA_SERIAL_TIME_IS_WAITING)
            end -= member->serial - job->least_serial;
        if (assumed >= OTHER_FINDINGS_ARE_FIXED)
            end -= member->gain_of_all - member->gain;
        predicted = has_any_ended ? MAX(predicted, end) : end;
        has_any_ended = true;
    }
    return predicted;
}

static uint64_t predict_gain(const struct job_findings *job, enum assumption assumed)
{
    double gain = predict_end(job, assumed, false) - predict_end(job, assumed, true) + 0.5;
    return (uint64_t)CLAMP(gain, 0, 0x1p62);
}

static void take_gains(struct job_findings *job, json_t *finding)
{
    const json_t *columns = json_object_get(finding, "per_process");
    const json_t *processes = json_object_get(columns, "process");
    for (guint i = 0; i < job->members->len; i++)
        g_array_index(job->members, struct member, i).gain = 0;
    for (size_t i = 0; i < json_array_size(processes); i++)
        g_array_index(job->members, struct member, number_of(json_array_get(processes, i))).gain =
            (double)number_of(json_array_get(json_object_get(columns, "gain_ns"), i));
    json_object_del(finding, "per_process");
}

static void weigh(struct job_findings *job, json_t *finding, uint64_t wall_ns)
{
    take_gains(job, finding);
    uint64_t gain = predict_gain(job, AS_MEASURED);
    uint64_t hoped = predict_gain(job, EXTRA_SERIAL_TIME_IS_WAITING);
    // Two ranks that are slow for different reasons would hide each other's finding.
    if (!gain_matters((double)MAX(gain, hoped), wall_ns))
        hoped = predict_gain(job, OTHER_FINDINGS_ARE_FIXED);
    uint64_t shown = gain_matters((double)gain, wall_ns) ? gain : 0;
    if (hoped > gain && gain_matters((double)(hoped - shown), wall_ns)) {
        gain = hoped;
        set(finding, "gain_is_upper_bound", json_true());
    }
    set(finding, "gain_ns", number(gain));
}

// It takes the place of the processes' own, whose advice would leave the CPUs crowded.
static void add_oversubscription(const struct job_findings *job, json_t *findings,
                                 const json_t *processes)
{
    struct crowd crowd = oversubscription_among_ranks(job->placements);
    if (!crowd.threads)
        return;
    for (size_t i = json_array_size(findings); i-- > 0;)
        if (g_str_equal(string_at(json_array_get(findings, i), "kind"), OVERSUBSCRIPTION))
            json_array_remove(findings, i);
    json_t *finding = located(OVERSUBSCRIPTION, NULL);
    set(finding, "gain_ns", number(0));
    set(finding, "gain_is_upper_bound", json_false());
    set(finding, "message",
        json_sprintf("%u threads of several ranks share %u CPU%s on %s, which distorts every "
                     "figure; try fewer ranks or threads on each host, or give each rank CPUs of "
                     "its own",
                     crowd.threads, crowd.first.cpus, plural(crowd.first.cpus),
                     g_quark_to_string(crowd.first.host)));
    set(finding, "max_gain_ns", number(0));
    set(finding, "worst_process",
        text(string_at(json_array_get(processes, crowd.first.process), "name")));
    json_array_append_new(findings, finding);
}

static int earliest_first(const void *a, const void *b)
{
    return ASCENDING(((const struct moment *)a)->ns, ((const struct moment *)b)->ns);
}

void job_findings_finish(struct job_findings *job, json_t *findings, const json_t *processes,
                         uint64_t wall_ns)
{
    g_array_sort(job->moments, earliest_first);
    for (size_t i = 0; i < json_array_size(findings); i++)
        weigh(job, json_array_get(findings, i), wall_ns);
    add_oversubscription(job, findings, processes);
    g_array_unref(job->members);
    g_array_unref(job->moments);
    g_array_unref(job->placements);
    g_free(job);
}
