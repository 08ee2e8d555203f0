#include "symbols/sources.h"

#include <stdbool.h>
#include <sys/stat.h>

#include "symbols/directives.h"
#include "symbols/pragmas.h"

enum {
    // Keeps a function of many directives from taking quadratic time.
    MOST_PRAGMAS_BEHIND = 256
};

struct source {
    struct timespec modified;
    GArray *pragmas;
};

struct sources {
    GHashTable *by_path;       // to struct source, or to NULL
    const struct image *image; // the last one asked for
    struct timespec built;     // of that image
};

static struct source *source_read(const char *path)
{
    struct stat status;
    g_autofree char *contents = NULL;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !g_file_get_contents(path, &contents, NULL, NULL))
        return NULL;
    struct source *source = g_new(struct source, 1);
    *source = (struct source){status.st_mtim, pragmas_scan(contents, path)};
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
    struct sources *sources = g_new0(struct sources, 1);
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
    if (image != sources->image) {
        struct stat binary;
        sources->built =
            stat(image->module->path, &binary) == 0 ? binary.st_mtim : (struct timespec){0};
        sources->image = image;
    }
    return source && !is_later(source->modified, sources->built) ? source : NULL;
}

static const struct pragma *pragma_at(const struct source *source, guint index)
{
    return &g_array_index(source->pragmas, struct pragma, index);
}

static guint first_from(const struct source *source, unsigned line)
{
    guint low = 0, high = source->pragmas->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (pragma_at(source, middle)->line < line)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Of the variants that reach `line`, among the pragmas before `next`: the one that `hint` is in, or
// else the first.
static unsigned variant_reaching(const struct source *source, guint next, unsigned line,
                                 unsigned hint, unsigned directives)
{
    unsigned found = 0;
    for (; next > 0 && pragma_at(source, next - 1)->statement_line >= line; next--) {
        const struct pragma *pragma = pragma_at(source, next - 1);
        if (!(pragma->directives & directives))
            continue;
        found = pragma->line;
        if (pragma->line <= hint && hint <= pragma->last_line)
            break;
    }
    return found;
}

unsigned source_directive_at(const struct source *source, unsigned line, unsigned directives)
{
    return variant_reaching(source, first_from(source, line + 1), line, line, directives);
}

unsigned source_directive_around(const struct source *source, unsigned first, unsigned line,
                                 unsigned hint, unsigned directives)
{
    guint next = first_from(source, line + 1), limit = next - MIN(next, MOST_PRAGMAS_BEHIND);
    for (; next > limit && pragma_at(source, next - 1)->statement_line >= first; next--) {
        const struct pragma *pragma = pragma_at(source, next - 1);
        // The body of a region or taskloop that begins further down is a function of its own.
        bool is_outlined =
            pragma->directives & (ONLY(PARALLEL) | ONLY(TASKLOOP)) && pragma->line > first;
        if (pragma->directives & directives && pragma->end_line >= line && !is_outlined)
            return variant_reaching(source, next, pragma->statement_line, hint ? hint : first,
                                    directives);
    }
    return 0;
}

unsigned source_last_directive(const struct source *source, unsigned first, unsigned last,
                               unsigned directives)
{
    for (guint i = first_from(source, last + 1); i-- > 0;) {
        const struct pragma *pragma = pragma_at(source, i);
        if (pragma->statement_line < first)
            break;
        if (pragma->directives & directives)
            return variant_reaching(source, i + 1, pragma->statement_line, first, directives);
    }
    return 0;
}

unsigned source_next_directive(const struct source *source, unsigned line, unsigned directives)
{
    for (guint i = first_from(source, line); i < source->pragmas->len; i++) {
        const struct pragma *pragma = pragma_at(source, i);
        if (pragma->directives & directives)
            return pragma->line;
    }
    return 0;
}

unsigned source_directives_between(const struct source *source, unsigned first, unsigned last,
                                   enum directive directive, unsigned *line)
{
    unsigned count = 0, statement_line = 0;
    for (guint i = first_from(source, first); i < source->pragmas->len && count < 2; i++) {
        const struct pragma *pragma = pragma_at(source, i);
        if (pragma->line > last)
            break;
        if (!(pragma->directives & 1U << directive) || pragma->statement_line == statement_line)
            continue;
        statement_line = pragma->statement_line;
        if (count++ == 0)
            *line = pragma->line;
    }
    return count;
}
