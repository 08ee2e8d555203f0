// libompscope-offload.so: stands in front of libomptarget's entry points, and notes their
// arguments. `ompscope run` preloads it.
#include "offload/call.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

enum {
    NEWEST_KNOWN_VERSION = 3,
    MOST_COMPONENTS = 1 << 22,
};

// How the versions up to the newest known one begin.
struct kernel_arguments {
    uint32_t version, count;
    struct map_arrays items;
};

static _Thread_local struct offload_call *innermost __attribute__((tls_model("initial-exec")));

EXPORTED const struct offload_call *ompscope_offload_call(void)
{
    return innermost;
}

// Searches the library at `address` and what it needs, and keeps them loaded.
static void *symbol_near(const void *address, const char *name)
{
    Dl_info info;
    void *library = dladdr(address, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    return library ? dlsym(library, name) : NULL;
}

// A library that was opened privately, as Python's extensions are, has its runtime to itself.
static void *runtime_entry(const char *name, const void *caller)
{
    static const void *_Atomic known_entry; // a caller that left by a tail call is no guide
    int error = errno;
    void *entry = dlsym(RTLD_NEXT, name);
    if (!entry)
        entry = symbol_near(known_entry ? known_entry : caller, name);
    if (!entry) {
        fprintf(stderr, "ompscope: the program calls %s, which no library defines.\n", name);
        _Exit(127);
    }
    known_entry = entry;
    symbol_near(entry, name);
    errno = error;
    return entry;
}

#define FORWARD(function, caller)                                                                  \
    __extension__({                                                                                \
        static void *_Atomic entry;                                                                \
        (__typeof__(&(function)))(entry ? entry : (entry = runtime_entry(#function, caller)));     \
    })

// libomptarget reports to a tool only if dlopen("libomp.so") works, and Debian has that name off
// the loader's path. A loaded library of that soname will do, and ours passes the one call on.
static void connect_runtimes(const void *runtime)
{
    static atomic_flag has_tried = ATOMIC_FLAG_INIT;
    Dl_info own;
    if (atomic_flag_test_and_set(&has_tried) || dlopen("libomp.so", RTLD_LAZY | RTLD_NOLOAD) ||
        !dladdr(&has_tried, &own))
        return;
    char path[PATH_MAX];
    const char *slash = strrchr(own.dli_fname, '/');
    snprintf(path, sizeof path, "%.*slibompscope-connect.so",
             slash ? (int)(slash + 1 - own.dli_fname) : 0, own.dli_fname);
    void *connect = symbol_near(runtime, "ompt_libomp_connect");
    void *stand_in = connect ? dlopen(path, RTLD_NOW) : NULL;
    if (stand_in)
        *(void **)dlsym(stand_in, "ompscope_connect_to") = connect;
}

EXPORTED void __tgt_register_lib(void *images)
{
    void (*forward)(void *) = FORWARD(__tgt_register_lib, images);
    int error = errno;
    connect_runtimes(__extension__(const void *) forward);
    dlerror();
    errno = error;
    forward(images);
}

static void begin_call(struct offload_call *call)
{
    call->outer = innermost;
    innermost = call;
}

static void end_call(struct offload_call *call)
{
    innermost = call->outer;
    if (call->components)
        free(call->components);
}

EXPORTED int __tgt_target_kernel(const struct source_location *location, int64_t device,
                                 int32_t teams, int32_t threads, void *region,
                                 struct kernel_arguments *arguments)
{
    struct offload_call call = {
        .return_address = __builtin_return_address(0), .location = location, .region = region};
    if (arguments->version <= NEWEST_KNOWN_VERSION) {
        call.count = arguments->count;
        call.items = arguments->items;
    } else {
        call.unknown_version = arguments->version;
    }
    begin_call(&call);
    int status = FORWARD(__tgt_target_kernel, call.return_address)(location, device, teams, threads,
                                                                   region, arguments);
    end_call(&call);
    return status;
}

#define DATA_PARAMETERS                                                                            \
    const struct source_location *location, int64_t device, int32_t count, void **bases,           \
        void **begins, int64_t *sizes, int64_t *types, const char **names, void **mappers
#define DATA_ARGUMENTS location, device, count, bases, begins, sizes, types, names, mappers
#define NOWAIT_PARAMETERS                                                                          \
    DATA_PARAMETERS, int32_t dependences, void *list, int32_t unaliased, void *unaliased_list
#define NOWAIT_ARGUMENTS DATA_ARGUMENTS, dependences, list, unaliased, unaliased_list

#define DATA_ENTRY(function, form)                                                                 \
    EXPORTED void function(form##_PARAMETERS)                                                      \
    {                                                                                              \
        struct offload_call call = {.return_address = __builtin_return_address(0),                 \
                                    .location = location,                                          \
                                    .count = (uint32_t)count,                                      \
                                    .items = {bases, begins, sizes, types, names, mappers}};       \
        begin_call(&call);                                                                         \
        FORWARD(function, call.return_address)(form##_ARGUMENTS);                                  \
        end_call(&call);                                                                           \
    }

DATA_ENTRY(__tgt_target_data_begin_mapper, DATA)
DATA_ENTRY(__tgt_target_data_end_mapper, DATA)
DATA_ENTRY(__tgt_target_data_update_mapper, DATA)
DATA_ENTRY(__tgt_target_data_begin_nowait_mapper, NOWAIT)
DATA_ENTRY(__tgt_target_data_end_nowait_mapper, NOWAIT)
DATA_ENTRY(__tgt_target_data_update_nowait_mapper, NOWAIT)

// A mapper begins with its item's own storage, and what follows is of the same item.
static uint32_t item_of(const struct offload_call *call, uintptr_t begin)
{
    const struct map_arrays *items = &call->items;
    for (uint32_t i = 0; i < call->count; i++)
        if (items->mappers[i] && begin - (uintptr_t)items->begins[i] < (uintptr_t)items->sizes[i])
            return i;
    return call->component_count ? call->components[call->component_count - 1].item : call->count;
}

static bool make_room(struct offload_call *call)
{
    if (call->component_count < call->component_capacity)
        return true;
    size_t capacity = call->component_capacity ? 2 * call->component_capacity : 16;
    struct component *components = capacity <= MOST_COMPONENTS
                                       ? realloc(call->components, capacity * sizeof *components)
                                       : NULL;
    if (components) {
        call->components = components;
        call->component_capacity = capacity;
    }
    return components != NULL;
}

EXPORTED void __tgt_push_mapper_component(void *handle, void *base, void *begin, int64_t size,
                                          int64_t type, const char *name)
{
    struct offload_call *call = innermost;
    uint32_t item = call && call->items.mappers ? item_of(call, (uintptr_t)begin) : UINT32_MAX;
    if (call && item < call->count && make_room(call))
        call->components[call->component_count++] =
            (struct component){(uintptr_t)begin, (uintptr_t)size, (uint64_t)type, name, item};
    FORWARD(__tgt_push_mapper_component, __builtin_return_address(0))
    (handle, base, begin, size, type, name);
}
