/* Fork, TeamBegin, TeamEnd and Join nest, on every member of a team. */
#pragma once

#include "trace.h"

void teams_start(Trace *trace);
void team_fork(Trace *trace, Thread *thread);
bool team_begin(Trace *trace, Thread *thread, const Comm *comm);
void team_end(Thread *thread, const Comm *comm);
bool team_join(Thread *thread);

/* After the last event: no team or fork is left open. */
void teams_finish(const Trace *trace);
