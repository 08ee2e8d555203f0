// What each output is called in the results folder.
#pragma once

#include "record/process.h"
#include "terminal/page.h"

const char *output_file(enum output output);
// Adds ": traces.otf2 (Vampir), report.html" or the like, for the bits of enum output in `written`.
void page_add_outputs(struct page *page, unsigned written);
