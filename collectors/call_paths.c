#include "call_paths.h"

#include "capture/labels.h"
#include "capture/modules.h"
#include "capture/samples.h"
#include "support/table.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unwind.h>

enum {
    MOST_NODES = 30000, // leaves the other site numbers to the constructs
    USUAL_FRAMES = 40,
    MOST_FRAMES = 512,
    DEEPEST_OPEN = 256,
};

enum role {
    ROLE_NONE,
    ROLE_CALLER,
    ROLE_TARGET,
    ROLE_REGION, // three in the order of enum path_end
    ROLE_REGION_BY_PROGRAM,
    ROLE_TASK,
    ROLE_USER,
};

struct node {
    uint16_t base, parent;
    uint8_t role;
};

struct known_stack {
    uint64_t hash;
    unsigned path;
};

struct thread_paths {
    struct table stacks;
    uint32_t open_count;
    struct {
        uint64_t task;
        unsigned path;
        bool is_target;
    } open[DEEPEST_OPEN]; // user regions and target constructs, which no id carries
};

// What a construct's path is made from.
struct request {
    unsigned site, call; // the second is the site of its return address
    unsigned enclosing;
    enum role role;
    uintptr_t exit_frame;
};

bool call_paths_are_on;
static int (*backtrace)(void **addresses, int most);
static struct code_range tool;
static struct node nodes[SITE_LIMIT];
static unsigned node_count;
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t cleanup;
static _Thread_local struct thread_paths *own_paths __attribute__((tls_model("initial-exec")));

static void free_paths(void *paths)
{
    own_paths = NULL;
    table_free(&((struct thread_paths *)paths)->stacks);
    free(paths);
}

static void forget_parent(void)
{
    pthread_mutex_init(&adding, NULL);
    if (own_paths)
        own_paths->open_count = 0;
}

// libunwind also exports _Unwind_*, which must not take the place of the program's.
void call_paths_start(void)
{
#ifdef LIBUNWIND_NAME
    void *library = dlopen(LIBUNWIND_NAME, RTLD_NOW | RTLD_LOCAL);
    *(void **)&backtrace = library ? dlsym(library, "unw_backtrace") : NULL;
    if (!backtrace)
        labels_warn("There are no call paths: %s.", dlerror());
#else
    labels_warn("There are no call paths: this ompscope was built without libunwind.");
#endif
    tool = modules_library_at((uintptr_t)call_paths_start);
    call_paths_are_on = backtrace && pthread_key_create(&cleanup, free_paths) == 0 &&
                        pthread_atfork(NULL, NULL, forget_parent) == 0;
}

static struct thread_paths *paths_of_thread(void)
{
    if (UNLIKELY(!own_paths)) {
        struct thread_paths *paths = calloc(1, sizeof *paths);
        if (paths && table_init(&paths->stacks, sizeof(struct known_stack)))
            pthread_setspecific(cleanup, own_paths = paths);
        else
            free(paths);
    }
    return own_paths;
}

unsigned call_path_base(unsigned site)
{
    return nodes[site].role ? nodes[site].base : site;
}

// A user region that is open already on the path, in this task or else in one that led to it.
static unsigned find_same_region(unsigned node, unsigned base, bool *is_in_other_task)
{
    for (; nodes[node].role == ROLE_CALLER || nodes[node].role >= ROLE_TASK;
         node = nodes[node].parent) {
        if (nodes[node].role == ROLE_USER && nodes[node].base == base)
            return node;
        *is_in_other_task |= nodes[node].role == ROLE_TASK;
    }
    return SITE_NONE;
}

// With the lock held. SITE_NONE if there is no room.
static unsigned node_for(unsigned parent, unsigned base, enum role role)
{
    // Recursion leads back to where it began, or there would be no end of paths.
    for (unsigned node = parent;
         nodes[node].role == ROLE_CALLER || (nodes[node].role == ROLE_TASK && role == ROLE_TASK);
         node = nodes[node].parent)
        if (nodes[node].base == base && nodes[node].role == role)
            return node;
    bool is_in_other_task = false;
    unsigned same = role == ROLE_USER ? find_same_region(parent, base, &is_in_other_task) : 0;
    if (same && is_in_other_task)
        return same;
    // Within a task, each level's time is part of the one before, so it keeps a path of its own.
    while (same && nodes[parent].role == ROLE_CALLER)
        parent = nodes[parent].parent;
    unsigned node =
        node_count < MOST_NODES
            ? sites_labelled(base, role == ROLE_CALLER ? LABEL_CALLER : LABEL_PATH, parent, NULL)
            : base;
    if (node == base)
        return SITE_NONE;
    if (!nodes[node].role) {
        nodes[node] = (struct node){(uint16_t)base, (uint16_t)parent, (uint8_t)role};
        node_count++;
    }
    return node;
}

static bool is_ours(uintptr_t address)
{
    return sites_is_runtime(address) || sites_is_offload_runtime(address) ||
           code_range_holds(tool, address);
}

struct walk {
    const struct request *request;
    bool has_passed_call;
    unsigned count;
    uint16_t callers[MOST_FRAMES]; // the innermost first
};

// The task's own frames end at its exit frame, or else at the next frame of the runtime.
static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *data)
{
    struct walk *walk = data;
    uintptr_t address = _Unwind_GetIP(frame), exit_frame = walk->request->exit_frame;
    if (!address || walk->count == MOST_FRAMES ||
        (exit_frame && _Unwind_GetCFA(frame) > exit_frame))
        return _URC_END_OF_STACK;
    if (is_ours(address))
        return walk->has_passed_call ? _URC_END_OF_STACK : _URC_NO_REASON;
    unsigned site = sites_find(address);
    if (walk->has_passed_call && site != SITE_NONE)
        walk->callers[walk->count++] = (uint16_t)site;
    walk->has_passed_call |= site == walk->request->call;
    return _URC_NO_REASON;
}

static bool is_on_path(unsigned node, unsigned caller)
{
    for (; nodes[node].role; node = nodes[node].parent)
        if (nodes[node].base == caller && nodes[node].role == ROLE_CALLER)
            return true;
    return false;
}

// Without an exit frame the walk goes on through callers that the path has already.
static void drop_known_callers(struct walk *walk, unsigned node)
{
    for (unsigned i = 0; i < walk->count; i++)
        if (is_on_path(node, walk->callers[i]))
            walk->count = i;
}

static unsigned find_path(const struct request *request)
{
    if (session.state != SESSION_RECORDING || node_count >= MOST_NODES)
        return request->site;
    struct walk walk = {.request = request};
    _Unwind_Backtrace(visit_frame, &walk);
    pthread_mutex_lock(&adding);
    unsigned node = nodes[request->enclosing].role ? request->enclosing : SITE_NONE;
    if (!request->exit_frame || nodes[node].role == ROLE_USER)
        drop_known_callers(&walk, node);
    bool has_room = true;
    while (walk.count && has_room)
        has_room = (node = node_for(node, walk.callers[--walk.count], ROLE_CALLER));
    node = has_room ? node_for(node, request->site, request->role) : SITE_NONE;
    if (node_count == MOST_NODES)
        labels_warn("The call paths have more than %d frames in all. Later ones are left out.",
                    MOST_NODES);
    pthread_mutex_unlock(&adding);
    return node ? node : request->site;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9E3779B97F4A7C15;
    return hash ^ hash >> 29;
}

// Of the program's frames next to the top of the stack. False if `most` were too few to tell.
ALWAYS_INLINE bool hash_stack(uint64_t *hash, void **addresses, int most)
{
    int count = backtrace(addresses, most), i = 0;
    while (i < count && is_ours((uintptr_t)addresses[i]))
        i++;
    for (; i < count && !sites_is_runtime((uintptr_t)addresses[i]); i++)
        *hash = mix(*hash, (uintptr_t)addresses[i]);
    return i < most;
}

static __attribute__((noinline)) void hash_deep_stack(uint64_t *hash)
{
    void *addresses[MOST_FRAMES];
    hash_stack(hash, addresses, MOST_FRAMES);
}

// libunwind's quick walk gives only addresses, which is enough to know a stack again.
static unsigned look_up_path(struct thread_paths *paths, const struct request *request)
{
    // Neither its cache nor this one would notice other code at the same addresses.
    if (UNLIKELY(sites_were_vacated))
        return find_path(request);
    void *addresses[USUAL_FRAMES];
    uint64_t hash = mix(request->site, (uint64_t)request->enclosing << 16);
    if (!hash_stack(&hash, addresses, USUAL_FRAMES))
        hash_deep_stack(&hash);
    uint32_t index = table_find(&paths->stacks, hash);
    if (index != TABLE_ABSENT)
        return ((struct known_stack *)table_at(&paths->stacks, index))->path;
    unsigned path = find_path(request);
    if (paths->stacks.count < MOST_NODES &&
        (index = table_add(&paths->stacks, hash)) != TABLE_ABSENT)
        ((struct known_stack *)table_at(&paths->stacks, index))->path = path;
    return path;
}

static uint64_t task_or_region(const struct recorder *self, struct running_task running)
{
    return self->context.task ? self->context.task : running.region;
}

// Whether the task has one open. Any that were opened after it have ended with their own tasks.
static bool uncover_open(struct thread_paths *paths, uint64_t task)
{
    uint32_t count = paths->open_count <= DEEPEST_OPEN ? paths->open_count : 0;
    while (count && paths->open[count - 1].task != task)
        count--;
    if (count)
        paths->open_count = count;
    return count;
}

static unsigned path_for(struct recorder *self, struct request request, const ompt_frame_t *frame)
{
    int error = errno;
    struct thread_paths *paths = paths_of_thread();
    errno = error;
    if (!paths || request.site < SITE_FIRST || nodes[request.site].role)
        return request.site;
    struct running_task running = call_site_running_task();
    uint64_t task = task_or_region(self, running);
    request.enclosing =
        uncover_open(paths, task) ? paths->open[paths->open_count - 1].path : id_site(task);
    // Where the program calls a task's body itself, libomp's exit frame is no use: it is one that
    // has returned since, or the frame pointer of a function that may have none.
    frame = frame ? frame : running.frame;
    if (frame && !(frame->exit_frame_flags & ompt_frame_application) &&
        nodes[id_site(task)].role != ROLE_REGION_BY_PROGRAM)
        request.exit_frame = (uintptr_t)frame->exit_frame.ptr;
    samples_hold(self);
    unsigned path = look_up_path(paths, &request);
    samples_restart(self);
    if ((request.role == ROLE_USER || request.role == ROLE_TARGET) &&
        paths->open_count++ < DEEPEST_OPEN) {
        paths->open[paths->open_count - 1].is_target = request.role == ROLE_TARGET;
        paths->open[paths->open_count - 1].task = task;
        paths->open[paths->open_count - 1].path = path;
    }
    errno = error;
    return path;
}

unsigned call_path(struct recorder *self, unsigned site, const ompt_frame_t *frame,
                   enum path_end end)
{
    enum role role = (enum role)(ROLE_REGION + (int)end);
    return path_for(self, (struct request){site, site, .role = role}, frame);
}

unsigned call_path_begin_target(struct recorder *self, unsigned site, const void *address)
{
    return path_for(self, (struct request){site, call_site(self, address), .role = ROLE_TARGET},
                    NULL);
}

void call_path_end_target(void)
{
    struct thread_paths *paths = own_paths;
    // User regions that its kernel has left open end with it.
    while (paths && paths->open_count) {
        uint32_t ended = --paths->open_count;
        if (ended >= DEEPEST_OPEN || paths->open[ended].is_target)
            return;
    }
}

unsigned call_path_begin_user(struct recorder *self, unsigned site, const void *address)
{
    return path_for(self, (struct request){site, call_site(self, address), .role = ROLE_USER},
                    NULL);
}

void call_path_end_user(struct recorder *self)
{
    struct thread_paths *paths = own_paths;
    if (paths && paths->open_count &&
        (paths->open_count > DEEPEST_OPEN ||
         uncover_open(paths, task_or_region(self, call_site_running_task()))))
        paths->open_count--;
}
