// Sets of enum directive, with a bit for each.
#pragma once

#include "symbols/symbols.h"

#define ONLY(name) (1U << DIRECTIVE_##name)

enum {
    // A region's closing barrier has the address of its fork.
    AT_PARALLEL = ONLY(PARALLEL) | ONLY(IMPLICIT_BARRIER),
    AT_TEAMS = ONLY(TEAMS) | ONLY(IMPLICIT_BARRIER),
    // The runtime can't tell GCC's barriers apart, nor its sections from a loop.
    AT_BARRIER = ONLY(BARRIER) | ONLY(IMPLICIT_BARRIER),
    AT_WORK = ONLY(LOOP) | ONLY(SECTIONS),
    AT_WORKSHARING = AT_WORK | ONLY(SINGLE),
    AT_TASKLOOP = ONLY(TASKLOOP) | ONLY(TASK) | ONLY(TASKGROUP),
    // A macro on a line of its own, which may stand for any directive, or for more than it names.
    AT_MACRO = 1U << 30,
};
