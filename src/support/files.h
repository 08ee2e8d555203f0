// File operations that follow no link and leave nothing half written.
#pragma once

#include <glib.h>
#include <stdbool.h>

bool file_replace(const char *path, const void *bytes, size_t size, GError **error);
void remove_tree(const char *path);
