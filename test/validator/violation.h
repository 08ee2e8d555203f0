/* Reports the first broken rule and exits with status 1. */
#pragma once

#include <glib.h>
#include <otf2/otf2.h>

_Noreturn void reject(const char *rule, const char *format, ...) G_GNUC_PRINTF(2, 3);
_Noreturn void reject_at(OTF2_LocationRef location, OTF2_TimeStamp time, const char *rule,
                         const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Keeps the OTF2 library from printing, so that a rejection is one line. */
void library_errors_capture(void);

/* The cause of the library's first failure since the last call. */
OTF2_ErrorCode library_error_take(void);

/* Rejects the archive as unreadable unless the library call that read `part` succeeded. */
void require_readable(bool succeeded, const char *part);
