#include "call_site.h"

#include "call_paths.h"
#include "capture/modules.h"
#include "capture/samples.h"

static ompt_get_task_info_t get_task_info;
static struct code_range tool;
static bool is_runtime_a_library; // otherwise its frames look like the program's

void call_sites_start(ompt_function_lookup_t lookup)
{
    get_task_info = (ompt_get_task_info_t)lookup("ompt_get_task_info");
    tool = modules_library_at((uintptr_t)call_sites_start);
    sites_set_runtime((uintptr_t)lookup);
    is_runtime_a_library = sites_is_runtime((uintptr_t)lookup);
}

struct running_task call_site_running_task(void)
{
    int flags = 0, number;
    ompt_data_t *task = NULL, *region = NULL;
    ompt_frame_t *frame = NULL;
    if (!get_task_info || get_task_info(0, &flags, &task, &frame, &region, &number) != 2)
        return (struct running_task){0};
    return (struct running_task){flags, frame ? (uintptr_t)frame->exit_frame.ptr : 0,
                                 region ? region->value : 0, frame, task};
}

void call_site_walk(_Unwind_Trace_Fn visit, void *data)
{
    struct recorder *self = own_recorder;
    if (self)
        samples_hold(self);
    _Unwind_Backtrace(visit, data);
    if (self)
        samples_restart(self);
}

struct walk {
    uintptr_t exit_frame;
    uintptr_t program; // the first return address outside the runtime, if the task has one
    uintptr_t invoker; // otherwise, that of the frame that called the task's body
};

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *data)
{
    struct walk *walk = data;
    uintptr_t address = _Unwind_GetIP(frame);
    if (walk->exit_frame && _Unwind_GetCFA(frame) > walk->exit_frame)
        return _URC_END_OF_STACK;
    if (!sites_is_runtime(address) && !code_range_holds(tool, address)) {
        walk->program = address;
        return _URC_END_OF_STACK;
    }
    walk->invoker = address;
    return _URC_NO_REASON;
}

// Returns the program's call into the runtime, or 0 if the task's body left by a tail call or is
// the runtime's own. Settles `*mark`, and remembers it: only SITE_INTERNAL needs unwinding again.
static uintptr_t unwind(const void *address, unsigned *mark)
{
    if (*mark == SITE_INVOKER)
        return 0;
    struct walk walk = {.exit_frame = call_site_running_task().exit_frame};
    call_site_walk(visit_frame, &walk);
    if (*mark == SITE_UNCLASSIFIED) {
        *mark = !walk.program && walk.invoker == (uintptr_t)address ? SITE_INVOKER : SITE_INTERNAL;
        sites_classify((uintptr_t)address, *mark);
    }
    return walk.program;
}

// A kernel on the host that ends in a tail call leaves only an address in libomptarget.
static unsigned site_or_kernel(const struct recorder *self, unsigned site)
{
    return site ? site : self->context.kernel_site;
}

static unsigned site_of_call(const struct recorder *self, uintptr_t program)
{
    if (program)
        return site_or_kernel(self, sites_find(program));
    uint64_t enclosing = self->context.task ? self->context.task : call_site_running_task().region;
    return sites_tail_of(call_path_base(id_site(enclosing)));
}

unsigned call_site_behind_runtime(const struct recorder *self, const void *address, unsigned mark)
{
    if (mark == SITE_NONE && (address || !is_runtime_a_library))
        return site_or_kernel(self, SITE_NONE);
    return site_of_call(self, unwind(address, &mark));
}

unsigned call_site_of_odd_fork(const struct recorder *self, const void *address, unsigned mark)
{
    if (mark == SITE_NONE)
        return call_site_behind_runtime(self, address, mark);
    uintptr_t program = unwind(address, &mark);
    // A thread that the runtime started for its hidden helpers forks their team first of all.
    if (mark == SITE_INTERNAL && self->thread != 0 && self->context.region_serial == 0 &&
        call_site_running_task().flags & ompt_task_initial)
        return SITE_RUNTIME;
    return site_of_call(self, program);
}

// It is the running task already, so its exit frame would end the search too soon.
static unsigned site_of_undeferred_task(const struct recorder *self)
{
    struct walk walk = {0};
    call_site_walk(visit_frame, &walk);
    return site_of_call(self, walk.program);
}

// A task that runs in the last barrier of GCC's region is given that region's address for its own.
unsigned call_site_of_fork_in_task(const struct recorder *self, unsigned site)
{
    struct running_task running = call_site_running_task();
    bool may_be_stale = is_runtime_a_library && site == call_path_base(id_site(running.region));
    return may_be_stale ? site_of_undeferred_task(self) : site;
}

unsigned call_site_of_odd_task(struct recorder *self, const void *address, unsigned mark,
                               unsigned *flags)
{
    bool is_hidden =
        address ? sites_is_gomp_stand_in((uintptr_t)address) && !self->context.open_taskloops
                : is_runtime_a_library;
    if (is_hidden && *flags & TASK_UNDEFERRED)
        return site_of_undeferred_task(self);
    if (mark == SITE_NONE)
        return call_site_behind_runtime(self, address, mark);
    struct thread_context *context = &self->context;
    bool is_known = mark == SITE_INTERNAL && context->taskloop.site &&
                    context->taskloop.creator == context->task;
    if (!is_known) {
        uintptr_t program = unwind(address, &mark);
        bool splits = !program && mark == SITE_INTERNAL && context->task;
        if (!splits && (mark == SITE_INVOKER || !context->open_taskloops))
            return site_of_call(self, program);
        context->taskloop.creator = context->task;
        context->taskloop.site = splits ? id_site(context->task) : site_of_call(self, program);
        context->taskloop.flags = splits ? TASK_FROM_SPLITTER : 0;
    }
    *flags |= context->taskloop.flags;
    return context->taskloop.site;
}
