#include "gomp/needs.h"

#include "support/imports.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

// Absent from libomp, or there and wrong: its GOMP_target and GOMP_teams do nothing, and its
// GOMP_task ignores `detach`. The first that matches is named.
static const struct need lacking[] = {
    {"GOMP_target", "`omp target`"},
    {"GOMP_target_ext", "`omp target`"},
    {"GOMP_target_data*", "`omp target data`"},
    {"GOMP_target_update*", "`omp target update`"},
    {"GOMP_target_enter_exit_data", "`omp target enter data` or `exit data`"},
    {"GOMP_teams", "`omp target teams`"},
    {"GOMP_teams4", "`omp target teams`"},
    {"GOMP_offload_*", "code for a device"},
    {"omp_target_*", "the device memory routines"},
    {"GOMP_error", "`omp error`"},
    {"GOMP_warning", "`omp error`"},
    {"GOMP_scope_start", "`omp scope` with a task reduction"},
    {"GOMP_taskwait_depend_nowait", "`omp taskwait nowait`"},
    {"omp_fulfill_event*", "`omp task detach`"},
    {"omp_*_8_", "an OpenMP routine with 8-byte integers, as from -fdefault-integer-8"},
    {"GOACC_*", "OpenACC"},
    {"acc_*", "OpenACC"},
};

// These start a construct with task reductions, or with scratch memory, at which libomp aborts.
static const char *const general_starts[] = {
    "GOMP_loop_start",          "GOMP_loop_ull_start",
    "GOMP_loop_ordered_start",  "GOMP_loop_ull_ordered_start",
    "GOMP_loop_doacross_start", "GOMP_loop_ull_doacross_start",
    "GOMP_sections2_start"};

bool is_libgomp(const char *path)
{
    return fnmatch("libgomp[.-]*so*", basename(path), 0) == 0;
}

// The symbols that an object takes from libgomp.
struct imports {
    const struct link_map *object;
    const char *strings;
    const ElfW(Verneed) * libraries;
};

static const void *after(const void *entry, size_t distance)
{
    return distance ? (const char *)entry + distance : NULL;
}

static const ElfW(Verneed) * next_libgomp(const struct imports *imports, const ElfW(Verneed) * from)
{
    while (from && !is_libgomp(imports->strings + from->vn_file))
        from = after(from, from->vn_next);
    return from;
}

// NULL unless the symbol comes from libgomp.
static const char *version_of(const struct imports *imports, ElfW(Versym) index)
{
    for (const ElfW(Verneed) *library = imports->libraries; library;
         library = next_libgomp(imports, after(library, library->vn_next)))
        for (const ElfW(Vernaux) *version = after(library, library->vn_aux); version;
             version = after(version, version->vna_next))
            if (version->vna_other == index)
                return imports->strings + version->vna_name;
    return NULL;
}

struct wanted {
    const struct imports *imports;
    const char *name, *version; // patterns
};

static bool is_wanted(const struct import *import, const void *data)
{
    const struct wanted *wanted = data;
    const char *version = version_of(wanted->imports, import->version);
    return version && fnmatch(wanted->name, import->name, 0) == 0 &&
           fnmatch(wanted->version, version, FNM_EXTMATCH) == 0;
}

static const char *find_import(const struct imports *imports, const char *name, const char *version)
{
    return imports_find(imports->object, is_wanted, &(struct wanted){imports, name, version});
}

struct need unmet_need(const struct link_map *object)
{
    struct imports imports = {.object = object, .strings = dynamic_table(object, DT_STRTAB)};
    imports.libraries = next_libgomp(&imports, dynamic_table(object, DT_VERNEED));
    if (!imports.libraries)
        return (struct need){0};
    for (size_t i = 0; i < sizeof lacking / sizeof *lacking; i++) {
        const char *symbol = find_import(&imports, lacking[i].symbol, "*");
        if (symbol)
            return (struct need){symbol, lacking[i].construct};
    }
    // There a cancelled loop cancels the next ones too, and cancelled tasks are not destroyed.
    const char *cancellation = getenv("OMP_CANCELLATION");
    if (cancellation && strcasestr(cancellation, "true") &&
        find_import(&imports, "GOMP_cancel", "*"))
        return (struct need){"GOMP_cancel", "`omp cancel`, with OMP_CANCELLATION=true"};
    bool reduces = find_import(&imports, "GOMP_workshare_task_reduction_unregister", "*");
    for (size_t i = 0; !reduces && i < sizeof general_starts / sizeof *general_starts; i++)
        if (find_import(&imports, general_starts[i], "*"))
            return (struct need){general_starts[i], "`omp scan` or `lastprivate(conditional:)`"};
    // The versions of stand_in.map.
    return (struct need){
        find_import(&imports, "*", "!(?(G)OMP_@([1-5].0|4.5|5.0.1)|OMP_@(3.1|5.0.2|5.1))"),
        "a routine of a newer libgomp"};
}
