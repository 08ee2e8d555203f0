#pragma once

// What the runtime reported at a site. It tells which calls and directives can be meant.
enum directive {
    DIRECTIVE_OTHER,
    DIRECTIVE_PARALLEL,
    DIRECTIVE_TEAMS,
    DIRECTIVE_LOOP, // for, do, distribute
    DIRECTIVE_SECTIONS,
    DIRECTIVE_SINGLE,
    DIRECTIVE_MASKED,
    DIRECTIVE_TASK,
    DIRECTIVE_TASKLOOP,
    DIRECTIVE_TASKWAIT,
    DIRECTIVE_TASKGROUP,
    DIRECTIVE_BARRIER,
    DIRECTIVE_IMPLICIT_BARRIER,
    DIRECTIVE_CRITICAL,
    DIRECTIVE_ORDERED,
    DIRECTIVE_LOCK, // omp_set_lock and its relatives
    DIRECTIVE_TARGET,
    DIRECTIVE_FLUSH,
};
