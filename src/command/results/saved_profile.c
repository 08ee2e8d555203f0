#include "command/results/saved_profile.h"

#include "command/results/report.h"
#include "output_files.h"
#include "support/files.h"
#include "support/text.h"
#include "json/profile.h"

#include <unistd.h>

json_t *saved_profile_peek(const char *results)
{
    g_autoptr(json_t) profile = file_load_json(results, output_file(OUTPUT_PROFILE));
    return number_at(profile, "format") == PROFILE_FORMAT ? g_steal_pointer(&profile) : NULL;
}

// In UTF-8. Windows PowerShell saves UTF-16, with a byte order mark.
static char *read_text(const char *file, GError **error)
{
    g_autofree char *content = NULL;
    size_t size;
    if (!g_file_get_contents(file, &content, &size, error))
        return NULL;
    return g_str_has_prefix(content, "\xFF\xFE") || g_str_has_prefix(content, "\xFE\xFF")
               ? g_convert(content, (gssize)size, "UTF-8", "UTF-16", NULL, NULL, error)
               : g_steal_pointer(&content);
}

json_t *saved_profile_read(const char *file)
{
    g_autoptr(GError) unread = NULL;
    g_autofree char *content = read_text(file, &unread);
    if (!content) {
        print_error("cannot read '%s': %s", file, file_error_cause(unread));
        return NULL;
    }
    json_error_t error;
    // An editor may have saved it with a byte order mark.
    g_autoptr(json_t) profile =
        json_loads(content + (g_str_has_prefix(content, "\xEF\xBB\xBF") ? 3 : 0), 0, &error);
    uint64_t format = number_at(profile, "format");
    if (!profile)
        print_error("'%s' is not a profile: line %d: %s", file, error.line, error.text);
    else if (format > PROFILE_FORMAT)
        print_error("'%s' has a newer format than %d: use a newer ompscope", file, PROFILE_FORMAT);
    else if (!format || !json_is_array(json_object_get(profile, "constructs")))
        print_error("'%s' is not a profile: it has no format or no constructs", file);
    else
        return g_steal_pointer(&profile);
    return NULL;
}

json_t *saved_profile_find(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return saved_profile_read(path);
    g_autofree char *file = g_build_filename(path, output_file(OUTPUT_PROFILE), NULL);
    g_autoptr(json_t) earlier = NULL;
    if (g_file_test(file, G_FILE_TEST_EXISTS)) {
        earlier = saved_profile_read(file);
        if (!earlier || json_is_true(json_object_get(earlier, "complete")) || access(path, W_OK))
            return g_steal_pointer(&earlier);
    }
    return report_outputs(path, OUTPUT_PROFILE, NULL) ? saved_profile_read(file)
                                                      : g_steal_pointer(&earlier);
}
