// Lays out text for a terminal. Nothing that is added can act on the terminal.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

enum style {
    STYLE_PLAIN,
    STYLE_HEADING,
    STYLE_FAINT,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
};

struct page {
    GString *text;
    int lines;
    bool in_colour;
};

struct page page_new(bool in_colour);
// The caller frees the text.
char *page_finish(struct page *page);
// Finishes it on stdout. False, after a message, if that fails.
bool page_print(struct page *page);
// False, having said why, if `stream` is stdout and can't be written.
bool page_print_text(FILE *stream, const char *text);

G_GNUC_PRINTF(3, 4) void page_add(struct page *page, enum style style, const char *format, ...);
void page_end_line(struct page *page);
// Whole lines, wrapped at spaces.
void page_add_paragraph(struct page *page, enum style style, const char *text);
// At least one line. The caller frees them.
char **page_wrap(const char *text, int width);

// Keeps the end, where a path has its name and a place its line. The caller frees it.
char *page_shorten(const char *text, int width);

// Aligned columns, the first row as their heading.
struct grid;

// A letter for each column: l or r.
struct grid *grid_new(const char *alignments);
// A string for each column.
void grid_add_row(struct grid *grid, ...);
// The same, a cell at a time.
void grid_add_cell(struct grid *grid, const char *text);
void grid_free(struct grid *grid);
// Frees the grid.
void page_add_grid(struct page *page, struct grid *grid);
