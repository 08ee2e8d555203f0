// File operations that follow no link and leave nothing half written.
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

bool file_replace(const char *path, const void *bytes, size_t size, GError **error);
// NULL unless it is a regular file with JSON in it.
json_t *file_load_json(const char *folder, const char *name);
void remove_tree(const char *path);
// Of an error from one of GLib's file functions, without the name of the file.
const char *file_error_cause(const GError *error);
