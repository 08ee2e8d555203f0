// Finds the libraries that come with the command.
#pragma once

// Beside the command in a build folder; otherwise wherever the prefix has been moved. NULL, after
// a message, if it is missing or can't be put in a list of paths. The caller frees it.
char *installed_path(const char *name);
