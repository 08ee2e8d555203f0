// What the summary of a process and that of a job have in common.
#pragma once

#include "analysis/findings/findings.h"
#include "page.h"

enum {
    SUMMARY_WIDEST_PLACE = 32,
    SUMMARY_MOST_BARS = 16,
};

// `ran` is such as "./app ran 3 s on 4 threads".
void summary_add_headline(struct page *page, const char *ran, const struct efficiency *efficiency);
// `findings` is of struct finding, the largest gain first.
void summary_add_findings(struct page *page, const GArray *findings, uint64_t wall_ns);

// How many constructs the screen has room for below what the page holds.
guint summary_room(const struct page *page, size_t notes);
// Frees the grid, which lacks `left_out` rows.
void summary_add_table(struct page *page, struct grid *grid, size_t left_out);
// A bar for each share of the work in a construct that took `time`. The caller frees it.
char *summary_draw_bars(const double *work, unsigned count, double time);

// `written` has a bit of enum output for each file to mention.
void summary_add_results(struct page *page, const char *folder, unsigned written);
