#include "html/excerpts.h"

#include "analysis/findings/findings.h"
#include "json/values.h"

#include <sys/stat.h>

enum {
    MOST_EXCERPTS = 50,
    LINES_BEFORE = 1,
    LINES_AFTER = 3,
    LONGEST_LINE = 200,
    LARGEST_SOURCE = 64 << 20,
    NS_PER_SECOND = 1000000000,
};

static bool is_as_it_ran(const struct recording *recording, const char *path)
{
    struct stat file;
    return recording->is_on_this_host && g_path_is_absolute(path) && stat(path, &file) == 0 &&
           S_ISREG(file.st_mode) && file.st_size <= LARGEST_SOURCE &&
           (uint64_t)file.st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)file.st_mtim.tv_nsec <=
               recording->info.unix_ns;
}

static json_t *read_excerpt(const struct place *place)
{
    g_autofree char *source = NULL;
    if (!g_file_get_contents(place->file, &source, NULL, NULL))
        return NULL;
    unsigned first = place->line - MIN(place->line - 1, LINES_BEFORE);
    json_t *lines = json_array();
    char *rest = source + (g_str_has_prefix(source, "\xEF\xBB\xBF") ? 3 : 0);
    for (unsigned line = 1; rest && *rest && line <= place->line + LINES_AFTER; line++) {
        char *content = strsep(&rest, "\n");
        content[MIN(strlen(content), LONGEST_LINE)] = '\0';
        if (line >= first)
            json_array_append_new(lines, text(g_strchomp(content)));
    }
    return json_pack("{so so}", "first", number(first), "lines", lines);
}

json_t *excerpts_of(const struct profile *profile, const json_t *kept)
{
    json_t *excerpts = json_object();
    for (guint i = 0; i < MIN(profile->findings->len, MOST_EXCERPTS); i++) {
        const struct place *place = g_array_index(profile->findings, struct finding, i).place;
        if (!place || !place->line)
            continue;
        g_autofree char *file = g_utf8_make_valid(place->file, -1);
        g_autofree char *key = g_strdup_printf("%s:%u", file, place->line);
        json_t *excerpt = json_incref(json_object_get(kept, key));
        if (!excerpt && is_as_it_ran(profile->recording, place->file))
            excerpt = read_excerpt(place);
        if (excerpt)
            set(excerpts, key, excerpt);
    }
    return excerpts;
}
