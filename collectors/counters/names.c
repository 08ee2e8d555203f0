#include "names.h"

#include "capture/labels.h"
#include "record/files.h"
#include "settings/settings.h"

#include <ctype.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LONGEST_SET = 4,
};

// An event of a set may have a second choice, for processors that lack the first.
static const struct set {
    const char *name;
    const char *events[LONGEST_SET][2];
} sets[] = {
    {"ipc", {{"PAPI_TOT_INS", "perf::INSTRUCTIONS"}, {"PAPI_TOT_CYC", "perf::CYCLES"}}},
    {"cache", {{"perf::CACHE-REFERENCES"}, {"perf::CACHE-MISSES"}}},
    {"branch", {{"PAPI_BR_INS", "perf::BRANCHES"}, {"PAPI_BR_MSP", "perf::BRANCH-MISSES"}}},
    {"flops", {{"PAPI_FP_OPS", "PAPI_DP_OPS"}}},
    {"os",
     {{"perf::TASK-CLOCK"},
      {"perf::PAGE-FAULTS"},
      {"perf::CONTEXT-SWITCHES"},
      {"perf::CPU-MIGRATIONS"}}},
};
#define SETS_END (sets + sizeof sets / sizeof *sets)

static const char *without_pmu(const char *name)
{
    const char *separator = strstr(name, "::");
    return separator ? separator + strspn(separator, ":") : name;
}

// These happen in the kernel, where PAPI does not count unless told to: they would all be 0.
static bool happens_in_kernel(const char *name)
{
    static const char *const names[] = {
        "CONTEXT-SWITCHES", "CS",         "PERF_COUNT_SW_CONTEXT_SWITCHES",
        "CPU-MIGRATIONS",   "MIGRATIONS", "PERF_COUNT_SW_CPU_MIGRATIONS",
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(without_pmu(name), names[i]) == 0)
            return true;
    return false;
}

// As PAPI lists them. Only the names of its other components, with ":::", heed the case.
static void normalize(char *name)
{
    if (strstr(name, ":::"))
        return;
    const char *event = without_pmu(name);
    for (char *at = name; at < event + strcspn(event, ":"); at++)
        *at = (char)(at < event ? tolower((unsigned char)*at) : toupper((unsigned char)*at));
}

// Levenshtein's, without regard to case.
static size_t distance(const char *one, const char *other)
{
    size_t row[PAPI_MAX_STR_LEN + 1], length = strnlen(other, PAPI_MAX_STR_LEN);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *one; one++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (strncasecmp(one, other + j - 1, 1) != 0);
            size_t shifted = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = replaced < shifted ? replaced : shifted;
        }
    }
    return row[length];
}

struct nearest {
    size_t distance;
    char name[PAPI_MAX_STR_LEN];
};

static void consider(struct nearest *nearest, const char *wrong, const char *name)
{
    bool lacks_prefix = strncmp(name, "PAPI_", 5) == 0 && strncmp(wrong, "PAPI", 4) != 0;
    size_t found = distance(without_pmu(wrong), lacks_prefix ? name + 5 : without_pmu(name));
    if (found < nearest->distance) {
        nearest->distance = found;
        snprintf(nearest->name, sizeof nearest->name, "%s", name);
    }
}

static struct nearest find_nearest(const char *wrong)
{
    struct nearest nearest = {.distance = SIZE_MAX};
    for (const struct set *set = sets; set < SETS_END; set++)
        consider(&nearest, wrong, set->name);
    const int firsts[] = {PAPI_PRESET_MASK, PAPI_NATIVE_MASK};
    char name[PAPI_MAX_STR_LEN];
    for (size_t i = 0; i < sizeof firsts / sizeof *firsts; i++) {
        int code = firsts[i];
        for (int step = PAPI_ENUM_FIRST; papi.enum_event(&code, step) == PAPI_OK;
             step = PAPI_ENUM_EVENTS)
            if (papi.event_code_to_name(code, name) == PAPI_OK)
                consider(&nearest, wrong, name);
    }
    return nearest;
}

// What the kernel says without PAPI in between: 0 or an errno.
static int ask_kernel(uint32_t type, uint64_t event, bool in_kernel)
{
    struct perf_event_attr attributes = {.type = type,
                                         .size = PERF_ATTR_SIZE_VER0,
                                         .config = event,
                                         .disabled = 1,
                                         .exclude_kernel = !in_kernel,
                                         .exclude_hv = 1};
    long fd = syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? errno : close((int)fd);
}

static bool counts_alone(const char *name)
{
    int event_set = PAPI_NULL;
    bool counts = papi.create_eventset(&event_set) == PAPI_OK &&
                  papi.add_named_event(event_set, name) == PAPI_OK;
    papi_discard(event_set);
    return counts;
}

static void explain_refusal(const char *name, int cause, int most_paranoid)
{
    char text[16];
    long level = file_read_text("/proc/sys/kernel/perf_event_paranoid", text, sizeof text)
                     ? strtol(text, NULL, 10)
                     : 0;
    if ((cause == EACCES || cause == EPERM) && level > most_paranoid)
        labels_warn("%s is not counted: kernel.perf_event_paranoid is %ld, and must be at most %d.",
                    name, level, most_paranoid);
    else
        labels_warn("%s is not counted: the kernel or a container refuses perf_event_open (%s).",
                    name, strerror(cause));
}

// PAPI's own answer to nearly all of these is that the event does not exist.
static void explain(const char *shown, const char *name, const char *for_papi)
{
    bool in_kernel = strstr(for_papi, ":k");
    int cause = ask_kernel(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, in_kernel), code;
    struct nearest nearest;
    if (counts_alone(for_papi))
        labels_warn("%s is not counted: it does not fit together with the counters before it. "
                    "Count it in another run.",
                    shown);
    else if (cause)
        explain_refusal(in_kernel ? shown : "OMPSCOPE_COUNTERS", cause, in_kernel ? 1 : 2);
    else if (!counts_alone("perf::TASK-CLOCK"))
        labels_warn("There are no counters: PAPI %d.%d is too old for this processor. Put a newer "
                    "libpapi or libpfm on LD_LIBRARY_PATH.",
                    papi.major, papi.minor);
    else if (papi.event_name_to_code(name, &code) != PAPI_OK &&
             ((nearest = find_nearest(name)).distance || strcmp(nearest.name, name) != 0))
        labels_warn("There is no counter '%s'. The nearest name is %s.", shown, nearest.name);
    else if (ask_kernel(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, false))
        labels_warn("Hardware events are not counted: this machine has no PMU, like most virtual "
                    "ones. The set 'os' needs none.");
    else
        labels_warn("%s is not counted: this processor does not have it. papi_avail and "
                    "papi_native_avail list what it has.",
                    shown);
}

struct choice {
    struct counter_names *names;
    int event_set;
    char attempt[sizeof((struct counter_names *)0)->for_papi[0]];
};

static bool try_event(struct choice *choice, const char *name)
{
    struct counter_names *names = choice->names;
    snprintf(choice->attempt, sizeof choice->attempt, "%s%s", name,
             happens_in_kernel(name) ? ":k=1" : "");
    for (unsigned i = 0; i < names->count; i++)
        if (strcmp(names->for_papi[i], choice->attempt) == 0)
            return true;
    if (names->count == COUNTER_LIMIT) {
        labels_warn("%s is not counted: there can be at most %d counters.", name, COUNTER_LIMIT);
        return true;
    }
    if (papi.add_named_event(choice->event_set, choice->attempt) != PAPI_OK)
        return false;
    sites_labelled(SITE_NONE, LABEL_COUNTER, names->count, name);
    memcpy(names->for_papi[names->count++], choice->attempt, sizeof choice->attempt);
    return true;
}

static void choose_set(struct choice *choice, const struct set *set)
{
    for (size_t i = 0; i < LONGEST_SET && set->events[i][0]; i++) {
        const char *const *event = set->events[i];
        char shown[PAPI_MAX_STR_LEN];
        snprintf(shown, sizeof shown, "%s of '%s'", event[0], set->name);
        // Where the first choice exists and does not fit, the second would be another figure.
        bool has_second = event[1] && !counts_alone(event[0]) && counts_alone(event[1]);
        if (!try_event(choice, event[has_second]))
            explain(shown, event[has_second], choice->attempt);
    }
}

void counter_names_choose(struct counter_names *names, const char *list)
{
    struct choice choice = {.names = names, .event_set = PAPI_NULL};
    papi.create_eventset(&choice.event_set);
    for (struct item item; settings_next_item(&list, &item);) {
        char typed[PAPI_MAX_STR_LEN], name[PAPI_MAX_STR_LEN];
        snprintf(typed, sizeof typed, "%.*s", (int)item.length, item.text);
        normalize(memcpy(name, typed, sizeof name));
        const struct set *set = sets;
        while (set < SETS_END && strcasecmp(set->name, name) != 0)
            set++;
        if (set < SETS_END)
            choose_set(&choice, set);
        else if (!try_event(&choice, name))
            explain(typed, name, choice.attempt);
    }
    papi_discard(choice.event_set);
}
