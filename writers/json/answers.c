#include "answers.h"

#include "analysis/findings/blame.h"
#include "analysis/findings/findings.h"
#include "values.h"

static json_t *describe_findings(const GArray *findings)
{
    json_t *list = json_array();
    for (guint i = 0; i < findings->len; i++) {
        const struct finding *finding = &g_array_index(findings, struct finding, i);
        g_autofree char *message = g_strdup_printf("%s; %s", finding->cause, finding->advice);
        json_t *entry = located(finding->kind, finding->place);
        set(entry, "gain_ns", number(finding->gain_ns));
        set(entry, "gain_is_upper_bound", json_boolean(finding->is_upper_bound));
        set(entry, "message", text(message));
        if (finding->variable)
            set(entry, "variable", text(finding->variable));
        if (finding->count) {
            set(entry, "count", number(finding->count));
            set(entry, "bytes", number(finding->bytes));
        }
        json_array_append_new(list, entry);
    }
    return list;
}

static json_t *describe_waits(const GArray *waits, const char *culprit, const char *waiter)
{
    json_t *list = json_array();
    for (guint i = 0; i < waits->len; i++) {
        const struct wait_blame *wait = &g_array_index(waits, struct wait_blame, i);
        json_array_append_new(list,
                              json_pack("{so so so}", culprit,
                                        located(wait->culprit->kind, wait->culprit->place), waiter,
                                        located(wait->waiter->kind, wait->waiter->place), "wait_ns",
                                        number(wait->ns)));
    }
    return list;
}

static json_t *describe_blame(const struct profile *profile)
{
    json_t *blame = json_object();
    set(blame, "covers_ns", number(profile_timeline_ns(profile)));
    set(blame, "locks", describe_waits(profile->lock_blame, "holder", "waiter"));
    set(blame, "lock_hand_over_ns", number(profile->hand_over_ns));
    set(blame, "barriers", describe_waits(profile->barrier_blame, "last_work", "barrier"));
    return blame;
}

static json_t *describe_task_graph(const struct profile *profile)
{
    const struct task_graph *graph = &profile->task_graph;
    json_t *described = json_object(), *lines = json_array();
    double span = (double)MAX(1, graph->span_ns);
    set(described, "covers_ns", number(profile_timeline_ns(profile)));
    set(described, "work_ns", number(graph->work_ns));
    set(described, "span_ns", number(graph->span_ns));
    set(described, "parallelism", json_real((double)graph->work_ns / span));
    set(described, "most_speedup", json_real(graph->most_speedup));
    for (guint i = 0; i < graph->lines->len; i++) {
        const struct path_line *line = &g_array_index(graph->lines, struct path_line, i);
        json_t *entry = line->construct ? located(line->construct->kind, line->construct->place)
                                        : located("serial", NULL);
        set(entry, "time_ns", number(line->ns));
        json_array_append_new(lines, entry);
    }
    set(described, "critical_path", lines);
    return described;
}

void answers_json_add(json_t *root, const struct profile *profile)
{
    set(root, "findings", describe_findings(profile->findings));
    set(root, "blame", profile->run->join ? describe_blame(profile) : json_null());
    set(root, "task_graph", profile->run->join ? describe_task_graph(profile) : json_null());
}
