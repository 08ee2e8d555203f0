#include "analysis/lines.h"

#include "analysis/variables.h"
#include "support/files.h"

#include <jansson.h>

struct lines {
    const struct recording *recording;
    struct place *by_site; // `file` is NULL where it is not known
    size_t count;
};

static void read_kept(struct lines *lines, const char *path)
{
    json_t *kept = json_load_file(path, 0, NULL), *entry;
    size_t index;
    json_array_foreach(kept, index, entry) {
        const char *file, *function, *module;
        int site, line, lacks_binary = false;
        if (json_unpack(entry, "{si ss si ss ss s?b}", "site", &site, "file", &file, "line", &line,
                        "function", &function, "module", &module, "lacks_binary",
                        &lacks_binary) == 0 &&
            site >= SITE_FIRST && (size_t)site < lines->count && line >= 0 &&
            !lines->by_site[site].file)
            lines->by_site[site] =
                (struct place){g_strdup(file),   (unsigned)line, g_strdup(function),
                               g_strdup(module), NULL,           lacks_binary};
    }
    json_decref(kept);
}

// A folder that can't take the file only costs the next report the search.
static void keep(const struct lines *lines, const char *path)
{
    json_t *kept = json_array();
    for (size_t site = SITE_FIRST; site < lines->count; site++) {
        const struct place *place = &lines->by_site[site];
        if (place->file)
            json_array_append_new(kept, json_pack("{si ss si ss ss sb}", "site", (int)site, "file",
                                                  place->file, "line", (int)place->line, "function",
                                                  place->function, "module", place->module,
                                                  "lacks_binary", place->lacks_binary));
    }
    g_autofree char *text = json_dumps(kept, JSON_COMPACT);
    if (text)
        file_replace(path, text, strlen(text), NULL);
    json_decref(kept);
}

// What has no address of its own takes that of the construct around it, and is of a later kind.
// GCC's undeferred task has one call for itself and the wait for its dependences.
static int precedence(enum kind kind)
{
    return 2 * (int)(kind == KIND_TASKWAIT_DEPEND ? KIND_TASK : kind) +
           (kind == KIND_TASKWAIT_DEPEND);
}

static bool comes_first(enum kind kind, enum kind other)
{
    return kind && (!other || precedence(kind) < precedence(other));
}

static enum kind *first_kinds(const struct run *run, size_t site_count)
{
    enum kind *first = g_new0(enum kind, site_count);
    for (size_t thread = 0; thread < run->thread_count; thread++) {
        const struct replay *replay = run->threads[thread].replay;
        for (uint32_t i = 0; i < replay->rows.count; i++) {
            uint64_t key = replay_row(replay, i)->key;
            unsigned site = row_site(key);
            if (site < site_count && comes_first(row_kind(key), first[site]))
                first[site] = row_kind(key);
        }
    }
    for (size_t site = site_count; site-- > SITE_FIRST;) {
        const struct label *label = &run->recording->labels[site];
        if (label->type == LABEL_NONE)
            continue;
        // What a kernel on the host ends with has the site of its target construct.
        if (label->type == LABEL_DEVICE && first[site] && first[site] < KIND_TARGET)
            first[site] = KIND_TARGET;
        if (comes_first(first[site], first[label->base]))
            first[label->base] = first[site];
        first[site] = KIND_NONE;
    }
    return first;
}

static bool *find_data(const struct recording *recording)
{
    bool *is_data = g_new0(bool, recording->site_count);
    for (size_t site = SITE_FIRST; site < recording->site_count; site++) {
        const struct label *label = &recording->labels[site];
        if ((label->type == LABEL_GLOBAL || label->type == LABEL_REGION) &&
            label->number < recording->site_count)
            is_data[label->number] = true;
    }
    return is_data;
}

static bool locate_missing(struct lines *lines, const struct run *run)
{
    const struct recording *recording = run->recording;
    enum kind *first = first_kinds(run, lines->count);
    for (size_t site = SITE_FIRST; site < lines->count; site++)
        recording->sites[site].directive = kinds[first[site]].directive;
    bool *is_data = find_data(recording);
    bool has_new = false;
    for (size_t site = SITE_FIRST; site < lines->count; site++) {
        if (lines->by_site[site].file || (!first[site] && !is_data[site]))
            continue;
        has_new = true;
        lines->by_site[site] = is_data[site]
                                   ? symbols_name_variable(run->symbols, &recording->sites[site])
                                   : symbols_locate(run->symbols, &recording->sites[site]);
    }
    g_free(first);
    g_free(is_data);
    return has_new;
}

// A label has its file as the compiler was given it, and debug information has the whole path.
static const char *fuller_path(const char *given, const char *whole)
{
    g_autofree char *given_name = g_path_get_basename(given), *name = g_path_get_basename(whole);
    bool is_unnamed = strcmp(given, "FIRModule") == 0; // flang's, for any file
    return strcmp(given_name, name) == 0 || (is_unnamed && *whole) ? whole : given;
}

// A region's id is named like "__omp_offloading_801_2f3_solve_l212.region_id".
static unsigned line_of_region(const char *symbol, unsigned otherwise)
{
    const char *line = strstr(symbol, "__omp_offloading_") ? g_strrstr(symbol, "_l") : NULL;
    return line && g_ascii_isdigit(line[2]) ? (unsigned)strtoul(line + 2, NULL, 10) : otherwise;
}

static void place_labels(struct lines *lines, const struct label *labels)
{
    for (size_t site = SITE_FIRST; site < lines->count; site++) {
        const struct label *label = &labels[site];
        if (label->type == LABEL_NONE)
            continue;
        struct place base = *lines_at(lines, label->base);
        bool is_given = label->type == LABEL_PLACE;
        if (label->type == LABEL_REGION && base.line)
            base.line =
                line_of_region(lines_at(lines, (uint16_t)label->number)->function, base.line);
        place_clear(&lines->by_site[site]);
        lines->by_site[site] =
            (struct place){g_strdup(is_given ? fuller_path(label->text, base.file) : base.file),
                           is_given ? (unsigned)label->number : base.line,
                           g_strdup(base.function),
                           g_strdup(base.module),
                           g_strdup(label->type == LABEL_USER ? label->text : base.name),
                           base.lacks_binary};
    }
}

struct lines *lines_find(const struct run *run)
{
    struct lines *lines = g_new(struct lines, 1);
    lines->recording = run->recording;
    lines->count = run->recording->site_count;
    lines->by_site = g_new0(struct place, lines->count);
    g_autofree char *path = g_build_filename(run->recording->folders.stored, "lines.json", NULL);
    read_kept(lines, path);
    // Elsewhere the binaries may be missing, and what is found there is not worth keeping.
    if (locate_missing(lines, run) && run->recording->is_on_this_host)
        keep(lines, path);
    place_labels(lines, run->recording->labels);
    return lines;
}

void lines_free(struct lines *lines)
{
    for (size_t site = 0; site < lines->count; site++)
        place_clear(&lines->by_site[site]);
    g_free(lines->by_site);
    g_free(lines);
}

const struct place *lines_at(const struct lines *lines, unsigned site)
{
    static const struct place unknown = {"", 0, "", "", NULL, false},
                              runtime = {"", 0, "hidden helpers", "", NULL, false};
    if (site < lines->count && lines->by_site[site].file)
        return &lines->by_site[site];
    return site == SITE_RUNTIME ? &runtime : &unknown;
}

char *place_label(const struct place *place)
{
    const char *slash = strrchr(place->file, '/');
    if (place->line)
        return g_strdup_printf("%s:%u", slash ? slash + 1 : place->file, place->line);
    return g_strdup(*place->function ? place->function : "unknown");
}

char *place_title(const struct place *place, const char *name, bool has_namesake)
{
    g_autofree char *label = place_label(place);
    if (!name || !*name)
        return g_steal_pointer(&label);
    return has_namesake ? g_strjoin(" ", name, label, NULL) : g_strdup(name);
}

// The variable that is copied, or the name that a device has for a kernel. May be NULL.
static char *subject_of(const struct lines *lines, enum kind kind, unsigned site)
{
    const struct label *name = recording_label(lines->recording, site, LABEL_NAME);
    return kind == KIND_DEVICE_KERNEL && name ? g_strdup(name->text)
                                              : variable_full_name(lines->recording, lines, site);
}

char *region_label(const struct lines *lines, enum kind kind, unsigned site)
{
    if (kind == KIND_TOOL || kind == KIND_HASHING)
        return g_strdup(kinds[kind].region);
    const char *name = lines_at(lines, site)->name;
    if (kind == KIND_USER && name && *name)
        return g_strdup(name);
    g_autofree char *label = place_label(lines_at(lines, site));
    g_autofree char *subject = subject_of(lines, kind, site);
    return g_strdup_printf("%s%s%s @%s", kinds[kind].region, subject ? ": " : "",
                           subject ? subject : "", label);
}
