#include "settings/settings.h"

#include <ctype.h>
#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "OMPSCOPE_"
#define BLANKS " \t\r\n"
#define QUOTES "\"'"
#define SEPARATORS BLANKS QUOTES ",;"

enum {
    LONGEST_QUOTED = 60,
};

const char *const output_names[] = {"summary", "profile", "otf2",   "html",
                                    "chrome",  "csv",     "folded", NULL};

const char *const group_names[GROUP_COUNT + 1] = {
    "thread", "parallel", "task",        "control",  "device", "target",    "work",
    "masked", "sync",     "wait",        "flush",    "cancel", "reduction", "error",
    "mutex",  "locks",    "dependences", "dispatch", "map",
};

__attribute__((format(printf, 2, 3))) static bool complain(struct complaint *complaint,
                                                           const char *format, ...)
{
    size_t used = strlen(complaint->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(complaint->text + used, sizeof complaint->text - used, format, arguments);
    va_end(arguments);
    return false;
}

static int quoted_length(struct item item)
{
    return item.length < LONGEST_QUOTED ? (int)item.length : LONGEST_QUOTED;
}

bool settings_next_item(const char **list, struct item *item)
{
    item->text = *list + strspn(*list, SEPARATORS);
    item->length = strcspn(item->text, SEPARATORS);
    *list = item->text + item->length;
    return item->length > 0;
}

// A sign is an item of its own.
static bool next_word_or_sign(const char **list, struct item *item)
{
    if (!settings_next_item(list, item))
        return false;
    item->length = strspn(item->text, "+-") ? 1 : strcspn(item->text, SEPARATORS "+-");
    *list = item->text + item->length;
    return true;
}

// The index of the item among `choices`, or -1.
static int choose(struct item item, const char *const *choices, struct complaint *complaint)
{
    for (int i = 0; choices[i]; i++)
        if (strlen(choices[i]) == item.length &&
            strncasecmp(choices[i], item.text, item.length) == 0)
            return i;
    complain(complaint, "'%.*s' is not one of", quoted_length(item), item.text);
    for (int i = 0; choices[i]; i++)
        complain(complaint, "%s %s", i ? "," : "", choices[i]);
    return -1;
}

static bool parse_folder(struct settings *settings, const char *text, struct complaint *complaint)
{
    // Quotes, `env` and `--dir=` leave the tilde to us.
    char tilde[LOGIN_NAME_MAX];
    int length = text[0] == '~' ? (int)strcspn(text, "/") : 0;
    snprintf(tilde, sizeof tilde, "%.*s", length, text);
    glob_t home = {0};
    bool has_home = length && glob(tilde, GLOB_TILDE | GLOB_NOCHECK, NULL, &home) == 0;
    int total = snprintf(settings->folder, sizeof settings->folder, "%s%s",
                         has_home ? home.gl_pathv[0] : "", text + (has_home ? length : 0));
    globfree(&home);
    return total < RESULTS_MAX ||
           complain(complaint, "the path is longer than %d bytes", RESULTS_MAX);
}

static bool parse_outputs(struct settings *settings, const char *text, struct complaint *complaint)
{
    unsigned outputs = 0;
    for (struct item item; settings_next_item(&text, &item);) {
        int index = choose(item, output_names, complaint);
        if (index < 0)
            return false;
        outputs |= 1U << index;
    }
    if (outputs)
        settings->outputs = outputs;
    return true;
}

static bool change_group(struct settings *settings, char sign, struct item name,
                         struct complaint *complaint)
{
    int group = choose(name, group_names, complaint);
    if (group < 0)
        return false;
    if (sign == '-' && (group == GROUP_THREAD || group == GROUP_PARALLEL))
        return complain(complaint, "nothing can be measured without '%s'", group_names[group]);
    *(sign == '+' ? &settings->added_groups : &settings->removed_groups) |= 1U << group;
    *(sign == '+' ? &settings->removed_groups : &settings->added_groups) &= ~(1U << group);
    return true;
}

static bool parse_events(struct settings *settings, const char *text, struct complaint *complaint)
{
    static const char *const levels[] = {"mandatory", "standard", "all", NULL};
    settings->level = LEVEL_STANDARD;
    settings->added_groups = settings->removed_groups = 0;
    for (struct item item; next_word_or_sign(&text, &item);) {
        char sign = item.text[0];
        if (sign == '+' || sign == '-') {
            if (!next_word_or_sign(&text, &item))
                item = (struct item){&sign, 1};
            if (!change_group(settings, sign, item, complaint))
                return false;
            continue;
        }
        int level = choose(item, levels, complaint);
        if (level < 0)
            return complain(complaint, ", +GROUP, -GROUP");
        settings->level = (enum level)level;
    }
    return true;
}

// Not strtod, which would follow the program's locale.
static bool parse_limit(struct settings *settings, const char *text, struct complaint *complaint)
{
    static const char prefixes[] = "kmgt";
    const char *at = text;
    double bytes = 0, place = 1;
    for (bool is_fraction = false; isdigit((unsigned char)*at) || (*at == '.' && !is_fraction);
         at++)
        if (*at == '.')
            is_fraction = true;
        else if (is_fraction)
            bytes += (*at - '0') * (place /= 10);
        else
            bytes = bytes * 10 + (*at - '0');
    at += strspn(at, BLANKS);
    const char *prefix = *at ? strchr(prefixes, tolower((unsigned char)*at)) : NULL;
    if (prefix) {
        bytes *= (double)(UINT64_C(1024) << 10 * (prefix - prefixes));
        at += 1 + (tolower((unsigned char)at[1]) == 'i');
    }
    at += tolower((unsigned char)*at) == 'b';
    if (*at || bytes < 1 << 20 || bytes > 0x1p60)
        return complain(complaint, "'%.*s' is not a size of at least 1M, such as 500M or 10G",
                        LONGEST_QUOTED, text);
    settings->recording_limit = (uint64_t)bytes;
    return true;
}

static bool parse_clock(struct settings *settings, const char *text, struct complaint *complaint)
{
    static const char *const clocks[] = {"auto", "monotonic", NULL};
    int index = choose((struct item){text, strlen(text)}, clocks, complaint);
    settings->monotonic_clock = index == 1;
    return index >= 0;
}

static bool parse_switch(bool *is_on, const char *text, struct complaint *complaint)
{
    static const char *const answers[] = {"on",    "off", "yes", "no", "true",
                                          "false", "1",   "0",   NULL};
    int index = choose((struct item){text, strlen(text)}, answers, complaint);
    *is_on = index % 2 == 0;
    return index >= 0;
}

static bool parse_signals(struct settings *settings, const char *text, struct complaint *complaint)
{
    return parse_switch(&settings->signal_handlers, text, complaint);
}

static bool parse_paths(struct settings *settings, const char *text, struct complaint *complaint)
{
    return parse_switch(&settings->call_paths, text, complaint);
}

static bool parse_paused(struct settings *settings, const char *text, struct complaint *complaint)
{
    return parse_switch(&settings->start_paused, text, complaint);
}

// Which names exist, only PAPI in the measured process can tell.
static bool parse_counters(struct settings *settings, const char *text, struct complaint *complaint)
{
    static const char *const nothing[] = {"none", "off", NULL};
    bool names_any = false;
    struct item item;
    for (const char *list = text; settings_next_item(&list, &item);)
        names_any |= choose(item, nothing, &(struct complaint){""}) < 0;
    text = names_any ? text + strspn(text, SEPARATORS) : "";
    return snprintf(settings->counters, sizeof settings->counters, "%s", text) <
               (int)sizeof settings->counters ||
           complain(complaint, "the list is longer than %zu bytes", sizeof settings->counters - 1);
}

static bool parse_sampling(struct settings *settings, const char *text, struct complaint *complaint)
{
    enum {
        USUAL_HZ = 200,
        MOST_HZ = 10000,
    };
    char *unit;
    unsigned long hz = strtoul(text, &unit, 10);
    unit += strspn(unit, BLANKS);
    bool is_on;
    // "1" is how people switch things on.
    if (parse_switch(&is_on, text, &(struct complaint){""}))
        hz = is_on ? USUAL_HZ : 0;
    else if (!isdigit((unsigned char)*text) || hz > MOST_HZ ||
             (*unit && strcasecmp(unit, "hz") != 0))
        return complain(complaint, "'%.*s' is not on, off, or a rate of up to %d Hz",
                        LONGEST_QUOTED, text, MOST_HZ);
    settings->sampling_hz = (unsigned)hz;
    return true;
}

const struct setting setting_table[] = {
    {PREFIX "DIR", "dir", "DIR", "Results folder (default: a new ompscope-PROGRAM-DATE-TIME)",
     parse_folder},
    {PREFIX "OUTPUTS", "outputs", "LIST",
     "Any of summary, profile, otf2, html (the default four), chrome, csv, folded", parse_outputs},
    {PREFIX "EVENTS", "events", "LIST", "mandatory, standard (default) or all, then +GROUP, -GROUP",
     parse_events},
    {PREFIX "COUNTERS", "counters", "LIST",
     "PAPI events, or the sets ipc, cache, branch, flops, os", parse_counters},
    {PREFIX "CALL_PATHS", "call-paths", "on|off",
     "Split constructs by their callers (default: off)", parse_paths},
    {PREFIX "SAMPLING", "sampling", "on|off|HZ", "Find the hot lines; on is 200 Hz (default: off)",
     parse_sampling},
    {PREFIX "START_PAUSED", "start-paused", "on|off",
     "Wait for omp_control_tool to start (default: off)", parse_paused},
    {PREFIX "RECORDING_LIMIT", "recording-limit", "SIZE",
     "Where the timeline stops; the profile goes on (default: 2G)", parse_limit},
    {PREFIX "CLOCK", "clock", "CLOCK", "auto (default) or monotonic", parse_clock},
    {PREFIX "SIGNALS", "signals", "on|off", "Report on a fatal signal (default: on)",
     parse_signals},
    {0},
};

void settings_default(struct settings *settings)
{
    *settings =
        (struct settings){.outputs = OUTPUT_SUMMARY | OUTPUT_PROFILE | OUTPUT_OTF2 | OUTPUT_HTML,
                          .level = LEVEL_STANDARD,
                          .recording_limit = UINT64_C(2) << 30,
                          .signal_handlers = true};
}

// Job scripts and .env files leave blanks, carriage returns and quotes around values.
static char *trimmed(const char *value)
{
    value += strspn(value, BLANKS);
    size_t length = strlen(value);
    while (length && strchr(BLANKS, value[length - 1]))
        length--;
    bool is_quoted = length >= 2 && strchr(QUOTES, value[0]) && value[length - 1] == value[0];
    return is_quoted ? strndup(value + 1, length - 2) : strndup(value, length);
}

bool setting_apply(const struct setting *setting, const char *name, const char *value,
                   struct settings *settings, struct complaint *complaint)
{
    complaint->text[0] = '\0';
    complain(complaint, "%s: ", name);
    struct settings changed = *settings;
    char *text = trimmed(value);
    bool is_good = !text || !*text || setting->parse(&changed, text, complaint);
    free(text);
    if (is_good)
        *settings = changed;
    return is_good;
}

static bool is_variable(const char *entry, const char *name)
{
    return strncmp(entry, name, strlen(name)) == 0 && entry[strlen(name)] == '=';
}

bool settings_read_environment(struct settings *settings,
                               void (*report)(const char *text, bool has_default))
{
    bool are_good = true;
    for (char **entry = environ; entry && *entry; entry++) {
        const char *value = strchr(*entry, '=');
        if (strncmp(*entry, PREFIX, strlen(PREFIX)) != 0 || !value ||
            !value[1 + strspn(value + 1, SEPARATORS)])
            continue;
        const struct setting *setting = setting_table;
        while (setting->variable && !is_variable(*entry, setting->variable))
            setting++;
        struct complaint complaint = {""};
        if (!setting->variable) {
            struct item name = {*entry, (size_t)(value - *entry)};
            complain(&complaint, "%.*s is not one of the settings", quoted_length(name), name.text);
            for (const struct setting *known = setting_table; known->variable; known++)
                complain(&complaint, "%s %s", known == setting_table ? "" : ",", known->variable);
        } else if (setting_apply(setting, setting->variable, value + 1, settings, &complaint)) {
            continue;
        }
        report(complaint.text, setting->variable != NULL);
        are_good = false;
    }
    return are_good;
}
