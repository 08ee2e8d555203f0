#include "symbols/runtime_entries.h"

#include <glib.h>

#include "symbols/directives.h"

// The first match counts.
static const struct runtime_entry entries[] = {
    {"__kmpc_fork_call*", AT_PARALLEL, 1, 3, false},
    {"__kmpc_fork_teams", AT_TEAMS, 1, 3, false},
    {"__kmpc_serialized_parallel", AT_PARALLEL, 1, 0, false},
    {"__kmpc_for_static_init*", AT_WORK, 1, 0, false},
    {"__kmpc_dispatch_init*", AT_WORK, 1, 0, false},
    {"__kmpc_single", ONLY(SINGLE), 1, 0, false},
    {"__kmpc_copyprivate", AT_BARRIER, 1, 0, false},
    {"__kmpc_master", ONLY(MASKED), 1, 0, false},
    {"__kmpc_masked", ONLY(MASKED), 1, 0, false},
    {"__kmpc_omp_task_alloc", 0, 1, 6, false},
    {"__kmpc_omp_target_task_alloc", 0, 1, 6, false},
    {"__kmpc_omp_task", ONLY(TASK), 1, 0, true},
    {"__kmpc_omp_task_with_deps", ONLY(TASK), 1, 0, true},
    {"__kmpc_omp_task_begin_if0", ONLY(TASK), 1, 0, true},
    {"__kmpc_taskloop*", AT_TASKLOOP, 1, 0, true},
    {"__kmpc_omp_taskwait*", ONLY(TASKWAIT), 1, 0, false},
    {"__kmpc_omp_wait_deps", ONLY(TASKWAIT), 1, 0, false},
    {"__kmpc_taskgroup", ONLY(TASKGROUP), 1, 0, false},
    {"__kmpc_barrier", AT_BARRIER, 1, 0, false},
    {"__kmpc_cancel_barrier", AT_BARRIER, 1, 0, false},
    {"__kmpc_critical*", ONLY(CRITICAL), 1, 0, false},
    {"__kmpc_ordered", ONLY(ORDERED), 1, 0, false},
    {"__kmpc_doacross_wait", ONLY(ORDERED), 1, 0, false},
    {"__kmpc_doacross_post", ONLY(ORDERED), 1, 0, false},
    {"__kmpc_flush", ONLY(FLUSH), 1, 0, false},
    {"__kmpc_*", 0, 0, 0, false},
    {"__tgt_target_kernel", ONLY(TARGET), 1, 0, false},
    {"__tgt_target_data_*", ONLY(TARGET), 1, 0, false},
    {"__tgt_*", 0, 0, 0, false},

    {"GOMP_parallel_end", 0, 0, 0, false},
    {"GOMP_parallel_loop*", AT_PARALLEL | AT_WORK, 0, 1, false},
    {"GOMP_parallel_sections*", AT_PARALLEL | AT_WORK, 0, 1, false},
    {"GOMP_parallel*", AT_PARALLEL, 0, 1, false},
    {"GOMP_teams_reg", AT_TEAMS, 0, 1, false},
    {"GOMP_task", ONLY(TASK), 0, 1, false},
    {"GOMP_taskloop*", AT_TASKLOOP, 0, 1, false},
    {"GOMP_taskwait*", ONLY(TASKWAIT), 0, 0, false},
    {"GOMP_barrier*", AT_BARRIER, 0, 0, false},
    {"GOMP_loop_end_nowait", 0, 0, 0, false},
    {"GOMP_loop_end*", AT_BARRIER, 0, 0, false},
    {"GOMP_loop_*start", AT_WORK, 0, 0, false},
    {"GOMP_sections_end_nowait", 0, 0, 0, false},
    {"GOMP_sections_end*", AT_BARRIER, 0, 0, false},
    {"GOMP_sections*start", AT_WORK, 0, 0, false},
    {"GOMP_single_start", ONLY(SINGLE), 0, 0, false},
    {"GOMP_ordered_start", ONLY(ORDERED), 0, 0, false},
    {"GOMP_taskgroup_start", ONLY(TASKGROUP), 0, 0, false},
    {"GOMP_ordered_end", 0, 0, 0, false},
    {"GOMP_taskgroup_end", 0, 0, 0, false},
    {"GOMP_*", 0, 0, 0, false},

    {"omp_set_lock*", ONLY(LOCK), 0, 0, false},
    {"omp_set_nest_lock*", ONLY(LOCK), 0, 0, false},
    {"omp_test_lock*", ONLY(LOCK), 0, 0, false},
    {"omp_test_nest_lock*", ONLY(LOCK), 0, 0, false},
    {"omp_init_lock*", ONLY(LOCK), 0, 0, false},
    {"omp_init_nest_lock*", ONLY(LOCK), 0, 0, false},
};

static bool matches(const char *pattern, const char *name)
{
    while (*pattern && *pattern == *name) {
        pattern++;
        name++;
    }
    return *pattern == '*' ? g_str_has_suffix(name, pattern + 1) : *pattern == *name;
}

const struct runtime_entry *runtime_entry_find(const char *name)
{
    for (size_t i = 0; name && i < G_N_ELEMENTS(entries); i++)
        if (matches(entries[i].name, name))
            return &entries[i];
    return NULL;
}

bool runtime_entry_reports(const struct runtime_entry *entry, enum directive directive)
{
    return directive == DIRECTIVE_OTHER || entry->directives & 1U << directive;
}

bool runtime_entry_is_gcc(const struct runtime_entry *entry)
{
    return entry && g_str_has_prefix(entry->name, "GOMP_");
}

bool runtime_entry_begins_work(const struct runtime_entry *entry)
{
    return runtime_entry_is_gcc(entry) && entry->directives & AT_WORKSHARING &&
           !entry->body_argument;
}

bool runtime_entry_ends_work(const struct runtime_entry *entry)
{
    return runtime_entry_is_gcc(entry) &&
           (entry->directives == AT_BARRIER || g_str_has_suffix(entry->name, "_end_nowait"));
}

bool runtime_entry_bounds_block(const struct runtime_entry *entry)
{
    return entry &&
           (matches("GOMP_ordered_*", entry->name) || matches("GOMP_taskgroup_*", entry->name));
}

bool runtime_entry_marks_runtime(const char *name)
{
    return g_str_equal(name, "__kmpc_fork_call") || g_str_equal(name, "GOMP_parallel") ||
           g_str_equal(name, "__tgt_register_lib");
}
