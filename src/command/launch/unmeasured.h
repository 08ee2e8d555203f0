// Says why a program ran and nothing was measured.
#pragma once

#include <glib.h>
#include <stdbool.h>

// `told` is from messages_close().
void unmeasured_explain(const char *program, const GPtrArray *told, bool has_failed);
