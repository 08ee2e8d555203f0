// A PAPI of the tool's own, in a linker namespace of its own: the program may use another, or the
// same one, on the same threads.
#pragma once

#include <locale.h>
#include <papi.h>
#include <stdbool.h>

#define PAPI_FUNCTIONS(X)                                                                          \
    X(library_init)                                                                                \
    X(thread_init)                                                                                 \
    X(unregister_thread)                                                                           \
    X(create_eventset)                                                                             \
    X(add_named_event)                                                                             \
    X(start)                                                                                       \
    X(read)                                                                                        \
    X(stop)                                                                                        \
    X(cleanup_eventset)                                                                            \
    X(destroy_eventset)                                                                            \
    X(enum_event)                                                                                  \
    X(event_name_to_code)                                                                          \
    X(event_code_to_name)                                                                          \
    X(strerror)

struct papi_library {
#define DECLARE(name) __typeof__(PAPI_##name) *(name);
    PAPI_FUNCTIONS(DECLARE)
#undef DECLARE
    locale_t (*uselocale)(locale_t);
    int major, minor;
};

extern struct papi_library papi __attribute__((visibility("hidden")));

// Loads a fresh copy. Says why it fails.
bool papi_load(void);
// Before a thread's first call.
void papi_enter_thread(void);
void papi_discard(int event_set);
