// The launcher's end of record/launcher.h.
#pragma once

#include "record/launcher.h"

#include <glib.h>

struct messages {
    char *path;
    int fd; // locked while the launcher waits
};

// Also names the file in the environment. False after a message.
bool messages_open(struct messages *messages);
// Each once, as a letter and a text. Processes that end from now on report for themselves.
GPtrArray *messages_close(struct messages *messages);
