#include "symbols/sources.h"

#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "symbols/directives.h"

#define BLANKS " \t\r"

struct pragma {
    unsigned line;
    unsigned statement_line; // the first line below that is more than a brace or a comment
    unsigned directives;     // a bit for each enum directive that it can cause
};

struct source {
    struct timespec modified;
    GArray *pragmas;
};

struct sources {
    GHashTable *by_path; // to struct source, or to NULL
};

static const struct {
    const char *word;
    unsigned directives;
    bool combines; // another construct's name can follow
} constructs[] = {
    {"parallel", AT_PARALLEL, true},
    {"teams", AT_TEAMS, true},
    {"target", 0, true},
    {"distribute", ONLY(LOOP), true},
    {"masked", ONLY(MASKED), true},
    {"master", ONLY(MASKED), true},
    {"for", ONLY(LOOP) | ONLY(IMPLICIT_BARRIER), false},
    {"do", ONLY(LOOP) | ONLY(IMPLICIT_BARRIER), false},
    {"loop", ONLY(LOOP) | ONLY(IMPLICIT_BARRIER), false},
    {"sections", AT_WORK | ONLY(IMPLICIT_BARRIER), false},
    {"single", ONLY(SINGLE) | ONLY(IMPLICIT_BARRIER), false},
    {"workshare", ONLY(SINGLE) | AT_BARRIER, false},
    {"task", ONLY(TASK), false},
    {"taskloop", AT_TASKLOOP, false},
    {"taskwait", ONLY(TASKWAIT), false},
    {"taskgroup", ONLY(TASKGROUP), false},
    {"barrier", AT_BARRIER, false},
    {"critical", ONLY(CRITICAL), false},
    {"ordered", ONLY(ORDERED), false},
    {"flush", ONLY(FLUSH), false},
};

// Moves past blanks and `token` if that comes next.
static bool skip(const char **text, const char *token)
{
    const char *start = *text + strspn(*text, BLANKS);
    size_t length = strlen(token);
    if (g_ascii_strncasecmp(start, token, length) != 0 ||
        (g_ascii_isalpha(token[length - 1]) && g_ascii_isalnum(start[length])))
        return false;
    *text = start + length;
    return true;
}

static bool skip_sentinel(const char **text)
{
    if (skip(text, "#"))
        return skip(text, "pragma") && skip(text, "omp");
    return skip(text, "!$omp") || skip(text, "c$omp") || skip(text, "*$omp");
}

static unsigned parse_directives(const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(constructs); i++)
        if (skip(&text, constructs[i].word))
            return constructs[i].directives | (constructs[i].combines ? parse_directives(text) : 0);
    return 0;
}

static bool holds_statement(const char *text)
{
    text += strspn(text, BLANKS "{");
    return *text && *text != '!' && !skip(&text, "//") && !skip(&text, "/*");
}

static GArray *parse_pragmas(char *contents)
{
    GArray *pragmas = g_array_new(FALSE, FALSE, sizeof(struct pragma));
    struct pragma *open = NULL; // the last pragma, until its statement is found
    bool continued = false;
    unsigned line = 1;
    for (char *text; (text = strsep(&contents, "\n")); line++) {
        const char *rest = g_strchomp(text);
        if (!continued && skip_sentinel(&rest)) {
            struct pragma pragma = {line, line, parse_directives(rest)};
            g_array_append_val(pragmas, pragma);
            open = &g_array_index(pragmas, struct pragma, pragmas->len - 1);
        } else if (open) {
            open->statement_line = line;
            if (!continued && holds_statement(text))
                open = NULL;
        }
        continued = open && (g_str_has_suffix(text, "\\") || g_str_has_suffix(text, "&"));
    }
    return pragmas;
}

static struct source *source_read(const char *path)
{
    struct stat status;
    g_autofree char *contents = NULL;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !g_file_get_contents(path, &contents, NULL, NULL))
        return NULL;
    struct source *source = g_new(struct source, 1);
    *source = (struct source){status.st_mtim, parse_pragmas(contents)};
    return source;
}

static void source_free(void *data)
{
    struct source *source = data;
    if (source)
        g_array_unref(source->pragmas);
    g_free(source);
}

struct sources *sources_new(void)
{
    struct sources *sources = g_new(struct sources, 1);
    sources->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, source_free);
    return sources;
}

void sources_free(struct sources *sources)
{
    g_hash_table_unref(sources->by_path);
    g_free(sources);
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

const struct source *sources_get(struct sources *sources, const struct image *image,
                                 const char *path)
{
    if (!path)
        return NULL;
    void *found;
    if (!g_hash_table_lookup_extended(sources->by_path, path, NULL, &found)) {
        found = source_read(path);
        g_hash_table_insert(sources->by_path, g_strdup(path), found);
    }
    const struct source *source = found;
    struct stat binary;
    if (!source || stat(image->module->path, &binary) != 0 ||
        is_later(source->modified, binary.st_mtim))
        return NULL;
    return source;
}

static guint first_from(const struct source *source, unsigned line)
{
    guint low = 0, high = source->pragmas->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(source->pragmas, struct pragma, middle).line < line)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

unsigned source_directive_at(const struct source *source, unsigned line, enum directive directive)
{
    guint next = first_from(source, line + 1);
    if (next == 0)
        return 0;
    const struct pragma *pragma = &g_array_index(source->pragmas, struct pragma, next - 1);
    bool fits = line <= pragma->statement_line && pragma->directives & 1U << directive;
    return fits ? pragma->line : 0;
}

unsigned source_last_directive(const struct source *source, unsigned first, unsigned last,
                               unsigned directives)
{
    for (guint i = first_from(source, last + 1); i-- > 0;) {
        const struct pragma *pragma = &g_array_index(source->pragmas, struct pragma, i);
        if (pragma->statement_line < first)
            break;
        if (pragma->directives & directives)
            return pragma->line;
    }
    return 0;
}

unsigned source_next_directive(const struct source *source, unsigned line, unsigned directives)
{
    for (guint i = first_from(source, line); i < source->pragmas->len; i++) {
        const struct pragma *pragma = &g_array_index(source->pragmas, struct pragma, i);
        if (pragma->directives & directives)
            return pragma->line;
    }
    return 0;
}

unsigned source_directives_between(const struct source *source, unsigned first, unsigned last,
                                   enum directive directive, unsigned *line)
{
    unsigned count = 0;
    for (guint i = first_from(source, first); i < source->pragmas->len && count < 2; i++) {
        const struct pragma *pragma = &g_array_index(source->pragmas, struct pragma, i);
        if (pragma->line > last)
            break;
        if (pragma->directives & 1U << directive && count++ == 0)
            *line = pragma->line;
    }
    return count;
}
