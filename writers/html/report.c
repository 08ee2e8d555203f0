#include "html/report.h"

#include "json/rows.h"
#include "json/values.h"

#define DATA_MARK "\"@DATA@\""
#define SLICES_MARK "@SLICES@"

enum {
    LONGEST_STRING = 400, // characters
    MOST_BARS = 32,
    CONSTRUCTS_BYTES = 768 * 1024,
    LIST_BYTES = 192 * 1024,
    VALUE_BYTES = 12, // about, besides a string's own
};

// share/report, as one text.
static const unsigned char template[] = {
#include "report_page.h"
    0};

// Keeps both ends, since a path differs at its end and a function at its start.
static json_t *shorten(const char *whole, int64_t *room)
{
    glong length = g_utf8_strlen(whole, -1);
    *room -= (int64_t)MIN(strlen(whole), 4 * (size_t)LONGEST_STRING);
    if (length <= LONGEST_STRING)
        return json_string_nocheck(whole);
    g_autofree char *start = g_utf8_substring(whole, 0, LONGEST_STRING / 2);
    return json_sprintf("%s…%s", start,
                        g_utf8_offset_to_pointer(whole, length - LONGEST_STRING / 2));
}

// Each thread's work and wait; of many threads, the means of groups of neighbours.
static json_t *describe_bars(const json_t *per_thread, size_t threads)
{
    const json_t *times = json_object_get(per_thread, "time_ns");
    const json_t *waits = json_object_get(per_thread, "wait_ns");
    const json_t *numbers = json_object_get(per_thread, "thread");
    size_t count = json_array_size(times);
    threads = MAX(threads, MIN(number_of(json_array_get(numbers, count - 1)), THREAD_LIMIT) + 1);
    size_t group = (threads + MOST_BARS - 1) / MOST_BARS;
    uint64_t time[MOST_BARS] = {0}, wait[MOST_BARS] = {0};
    for (size_t i = 0; i < count; i++) {
        size_t bar = MIN(number_of(json_array_get(numbers, i)), threads - 1) / group;
        uint64_t own_time = number_of(json_array_get(times, i)),
                 own_wait = MIN(own_time, number_of(json_array_get(waits, i)));
        if (own_time - own_wait >= time[bar] - wait[bar]) {
            time[bar] = own_time;
            wait[bar] = own_wait;
        }
    }
    json_t *bars = json_array();
    for (size_t bar = 0; bar * group < threads; bar++)
        json_array_append_new(bars, json_pack("[oo]", number(time[bar]), number(wait[bar])));
    return json_pack("{so so so}", "threads", number(threads), "group", number(group), "bars",
                     bars);
}

struct cutter {
    int64_t room; // bytes
    size_t threads;
};

// A copy in which lists end when the room is used up. They have the most important entries first.
// Recurses as deep as the profile, which the JSON library limits
static json_t *cut(json_t *value, struct cutter *cutter)
{
    cutter->room -= VALUE_BYTES;
    if (json_is_string(value))
        return shorten(json_string_value(value), &cutter->room);
    if (json_is_array(value)) {
        json_t *list = json_array();
        for (size_t i = 0; i < json_array_size(value) && cutter->room > 0; i++)
            json_array_append_new(list, cut(json_array_get(value, i), cutter));
        return list;
    }
    if (!json_is_object(value))
        return json_incref(value);
    json_t *object = json_object(), *member;
    const char *key;
    json_object_foreach(value, key, member) {
        cutter->room -= (int64_t)strlen(key);
        if (strcmp(key, "per_thread") == 0) {
            json_t *bars = describe_bars(member, cutter->threads);
            cutter->room -= (int64_t)json_dumpb(bars, NULL, 0, JSON_COMPACT);
            set(object, key, bars);
            set(object, "longest_ns", number(construct_longest_ns(value)));
        } else if (strcmp(key, "call_paths") != 0) { // the sketch has them
            set(object, key, cut(member, cutter));
        }
    }
    return object;
}

// Also says how long each list was.
static json_t *describe_profile(const json_t *profile)
{
    json_t *shown = json_object(), *lengths = json_object(), *value;
    const char *key;
    json_object_foreach((json_t *)profile, key, value) {
        struct cutter cutter = {
            strcmp(key, "constructs") == 0 ? CONSTRUCTS_BYTES : LIST_BYTES,
            number_at(profile, "processes") > 1
                ? 0
                : MIN(number_at(profile, "most_threads_at_once"), THREAD_LIMIT)};
        set(shown, key, cut(value, &cutter));
        if (json_is_array(value))
            set(lengths, key, number(json_array_size(value)));
    }
    set(shown, "lengths", lengths);
    return shown;
}

// Returns what follows the mark.
static const char *copy_up_to(GString *page, const char *text, const char *mark)
{
    const char *found = strstr(text, mark);
    g_string_append_len(page, text, found - text);
    return found + strlen(mark);
}

static json_t *without_slices(const json_t *sketch)
{
    json_t *copy = json_copy((json_t *)sketch), *lanes = json_array(), *lane;
    size_t index;
    json_array_foreach(json_object_get(sketch, "lanes"), index, lane) {
        json_array_append_new(lanes, lane = json_copy(lane));
        json_object_del(lane, "slices");
    }
    set(copy, "lanes", lanes);
    return copy;
}

static void add_data(GString *page, const json_t *profile, const json_t *sketch)
{
    g_autoptr(json_t) data = json_pack("{ss so so}", "version", OMPSCOPE_VERSION, "profile",
                                       describe_profile(profile), "sketch", without_slices(sketch));
    g_autofree char *dump = json_dumps(data, JSON_COMPACT | JSON_REAL_PRECISION(6));
    // Nothing else can end a script element, or keep it from ending.
    for (char *rest = dump; rest;) {
        g_string_append(page, strsep(&rest, "<"));
        g_string_append(page, rest ? "\\u003c" : "");
    }
}

// Base64 needs no escapes, and the JSON library is slow to find that out for a megabyte.
static void add_slices(GString *page, const json_t *lanes)
{
    for (size_t i = 0; i < json_array_size(lanes); i++)
        g_string_append_c(g_string_append(page, string_at(json_array_get(lanes, i), "slices")),
                          ',');
}

char *report_html(const json_t *profile, const json_t *sketch)
{
    GString *page = g_string_new("");
    const char *rest = copy_up_to(page, (const char *)template, DATA_MARK);
    add_data(page, profile, sketch);
    rest = copy_up_to(page, rest, SLICES_MARK);
    add_slices(page, json_object_get(sketch, "lanes"));
    return g_string_free(g_string_append(page, rest), false);
}
