#include "page.h"

#include "support/text.h"

#include <errno.h>

enum {
    PAGE_WIDTH = 100,
    COLUMN_GAP = 2,
};

struct page page_new(bool in_colour)
{
    return (struct page){.text = g_string_new(""), .in_colour = in_colour};
}

char *page_finish(struct page *page)
{
    return g_string_free(page->text, false);
}

bool page_print_text(FILE *stream, const char *text)
{
    // A program that has closed its stderr still wants its results.
    if ((fputs(text, stream) != EOF && fflush(stream) == 0) || stream != stdout)
        return true;
    print_error("cannot write to stdout: %s", g_strerror(errno));
    return false;
}

bool page_print(struct page *page)
{
    g_autofree char *text = page_finish(page);
    return page_print_text(stdout, text);
}

void page_add(struct page *page, enum style style, const char *format, ...)
{
    static const char *const codes[] = {[STYLE_HEADING] = "1",
                                        [STYLE_FAINT] = "2",
                                        [STYLE_GOOD] = "1;32",
                                        [STYLE_WARNING] = "33",
                                        [STYLE_BAD] = "1;31"};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = text_for_terminal(text);
    if (page->in_colour && style != STYLE_PLAIN)
        g_string_append_printf(page->text, "\033[%sm%s\033[0m", codes[style], safe);
    else
        g_string_append(page->text, safe);
}

void page_end_line(struct page *page)
{
    g_string_append_c(page->text, '\n');
    page->lines++;
}

char **page_wrap(const char *text, int width)
{
    g_autofree char *safe = text_for_terminal(text);
    g_auto(GStrv) words = g_strsplit(safe, " ", -1);
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    g_autoptr(GString) line = g_string_new("");
    for (char **word = words; *word; word++) {
        if (line->len && text_width(line->str) + 1 + text_width(*word) > width) {
            g_strv_builder_add(lines, line->str);
            g_string_truncate(line, 0);
        }
        g_string_append_printf(line, "%s%s", line->len ? " " : "", *word);
    }
    g_strv_builder_add(lines, line->str);
    return g_strv_builder_end(lines);
}

void page_add_paragraph(struct page *page, enum style style, const char *text)
{
    g_auto(GStrv) lines = page_wrap(text, PAGE_WIDTH);
    for (char **line = lines; *line; line++) {
        page_add(page, style, "%s", *line);
        page_end_line(page);
    }
}

char *page_shorten(const char *text, int width)
{
    g_autofree char *safe = text_for_terminal(text);
    const char *kept = safe;
    if (text_width(safe) <= width)
        return g_steal_pointer(&safe);
    for (glong excess = g_utf8_strlen(safe, -1) - width; excess > 0 || text_width(kept) >= width;
         excess--)
        kept = g_utf8_next_char(kept);
    return g_strconcat("…", kept, NULL);
}

struct grid {
    const char *alignments;
    guint columns;
    GPtrArray *cells;
    int *widths;
};

struct grid *grid_new(const char *alignments)
{
    struct grid grid = {.alignments = alignments,
                        .columns = (guint)strlen(alignments),
                        .cells = g_ptr_array_new_with_free_func(g_free),
                        .widths = g_new0(int, strlen(alignments))};
    return g_memdup2(&grid, sizeof grid);
}

void grid_add_cell(struct grid *grid, const char *text)
{
    char *cell = text_for_terminal(text);
    int *width = &grid->widths[grid->cells->len % grid->columns];
    *width = MAX(*width, text_width(cell));
    g_ptr_array_add(grid->cells, cell);
}

void grid_add_row(struct grid *grid, ...)
{
    va_list cells;
    va_start(cells, grid);
    for (guint column = 0; column < grid->columns; column++)
        grid_add_cell(grid, va_arg(cells, const char *));
    va_end(cells);
}

void grid_free(struct grid *grid)
{
    g_ptr_array_unref(grid->cells);
    g_free(grid->widths);
    g_free(grid);
}

void page_add_grid(struct page *page, struct grid *grid)
{
    for (guint first = 0; first < grid->cells->len; first += grid->columns) {
        g_autoptr(GString) line = g_string_new("");
        for (guint column = 0; column < grid->columns; column++) {
            const char *cell = grid->cells->pdata[first + column];
            int padding = grid->widths[column] - text_width(cell);
            int before = grid->alignments[column] == 'r' ? padding : 0;
            g_string_append_printf(line, "%*s%s%*s", before, "", cell,
                                   padding - before + COLUMN_GAP, "");
        }
        page_add(page, first == 0 ? STYLE_HEADING : STYLE_PLAIN, "%s", g_strchomp(line->str));
        page_end_line(page);
    }
    grid_free(grid);
}
