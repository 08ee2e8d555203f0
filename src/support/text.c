#include "support/text.h"

#include <glib.h>
#include <inttypes.h>
#include <unistd.h>

struct figure format_count(uint64_t count)
{
    struct figure figure;
    char digits[24], *at = figure.text;
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    *at = '\0';
    return figure;
}

struct figure format_duration(uint64_t ns)
{
    static const struct {
        const char *name;
        double ns, below;
    } units[] = {{"ns", 1, 999.5},  {"µs", 1e3, 999.5},   {"ms", 1e6, 999.5},
                 {"s", 1e9, 599.5}, {"min", 60e9, 119.5}, {"h", 3600e9, G_MAXDOUBLE}};
    size_t unit = 0;
    while ((double)ns / units[unit].ns >= units[unit].below)
        unit++;
    double value = (double)ns / units[unit].ns;
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", unit > 0 && value < 99.95, value,
             units[unit].name);
    return figure;
}

struct figure format_bytes(uint64_t bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 999.5; unit++)
        value /= 1000;
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", decimals, value, units[unit]);
    return figure;
}

struct figure format_percent(double share)
{
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.0f %%", 100 * CLAMP(share, 0, 1));
    return figure;
}

char *text_for_terminal(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new("");
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar next = g_utf8_get_char(at);
        GUnicodeType type = g_unichar_type(next);
        bool acts = type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
                    type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
        g_string_append_unichar(safe, acts ? '?' : next);
    }
    return g_string_free(safe, false);
}

int text_width(const char *text)
{
    int width = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar next = g_utf8_get_char(at);
        width += g_unichar_iszerowidth(next) ? 0 : g_unichar_iswide(next) ? 2 : 1;
    }
    return width;
}

bool wants_colour(FILE *stream)
{
    const char *no_colour = getenv("NO_COLOR");
    return isatty(fileno(stream)) && !(no_colour && *no_colour) &&
           g_strcmp0(getenv("TERM"), "dumb") != 0;
}

void print_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = text_for_terminal(text);
    fprintf(stderr, "ompscope: %s\n", safe);
}
