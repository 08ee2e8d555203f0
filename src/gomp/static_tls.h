// With an audit library, the loader sizes static thread-local storage before it has seen the
// program's libraries. Those that need much of it (jemalloc, Fortran's threadprivate modules)
// would then fail to load.
#pragma once

void static_tls_begin(char **arguments, char **environment);
// For each library that is loaded with the program. If the room is too small, starts the program
// again with more; none of its code has run yet.
void static_tls_make_room(const char *library);
