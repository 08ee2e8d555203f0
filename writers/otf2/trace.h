// traces.otf2, with the conventions that Vampir expects of an OpenMP trace.
#pragma once

#include "analysis/profile.h"

struct trace;

// Starts an archive in a temporary folder. Any failure shows in trace_finish().
struct trace *trace_begin(const struct run *run);
// NULL if the archive could not be started.
const struct canvas *trace_canvas(const struct trace *trace);
// Defines what the events refer to, and moves the archive into place.
bool trace_finish(struct trace *trace, const struct profile *profile, GError **error);
// An archive that was not finished leaves nothing behind.
void trace_free(struct trace *trace);
