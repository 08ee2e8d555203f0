// What the program asks of the tool: omp_control_tool, and the regions of ompscope.h.
#include "call_paths.h"
#include "capture/labels.h"
#include "capture/pauses.h"
#include "collectors.h"
#include "task_data.h"

#include <ompscope.h>
#include <unwind.h>

// OpenMP's omp_control_tool_t and omp_control_tool_result_t.
enum {
    CONTROL_START = 1,
    CONTROL_PAUSE,
    CONTROL_FLUSH,
    CONTROL_END,
};

enum {
    CONTROL_SUCCESS,
    CONTROL_IGNORED,
};

enum {
    LONGEST_NAME = 255,
};

static void begin_at(const void *address, const char *name, size_t longest)
{
    struct recorder *self = recorder_in_running_task();
    if (!self)
        return;
    // Fortran pads its strings with blanks.
    char text[LONGEST_NAME + 1];
    size_t length = name ? strnlen(name, longest < LONGEST_NAME ? longest : LONGEST_NAME) : 0;
    while (length && name[length - 1] == ' ')
        length--;
    if (length)
        memcpy(text, name, length);
    text[length] = '\0';
    unsigned site = sites_labelled(call_site(self, address), LABEL_USER, 0, text);
    if (UNLIKELY(call_paths_are_on))
        site = call_path_begin_user(self, site, address);
    record(self, RECORD_OPERATION_BEGIN, OPERATION_USER, site, 0);
}

static void begin_region(const char *name, size_t longest)
{
    begin_at(__builtin_return_address(0), name, longest);
}

struct caller_search {
    uintptr_t wrapper, found;
    bool is_next;
};

static _Unwind_Reason_Code find_caller(struct _Unwind_Context *frame, void *data)
{
    struct caller_search *search = data;
    search->found = _Unwind_GetIP(frame);
    if (search->is_next)
        return _URC_END_OF_STACK;
    search->is_next = search->found == search->wrapper;
    return _URC_NO_REASON;
}

static void begin_region_for_caller(const char *name, size_t longest)
{
    struct caller_search search = {.wrapper = (uintptr_t)__builtin_return_address(0)};
    call_site_walk(find_caller, &search);
    begin_at((const void *)(search.is_next ? search.found : search.wrapper), name, longest);
}

static void end_region(void)
{
    struct recorder *self = recorder_in_running_task();
    if (!self)
        return;
    record(self, RECORD_OPERATION_END, OPERATION_USER, 0, 0);
    if (UNLIKELY(call_paths_are_on))
        call_path_end_user(self);
}

static bool obey(int command, int modifier, void *argument)
{
    if (command == OMPSCOPE_CONNECT_ && modifier == OMPSCOPE_TABLE_VERSION_ && argument) {
        *(struct ompscope_table_ *)argument =
            (struct ompscope_table_){begin_region, end_region, begin_region_for_caller};
        return true;
    }
    if (command < CONTROL_START || command > CONTROL_END || !recorder_get())
        return false;
    if (command == CONTROL_START)
        return pauses_resume();
    if (command == CONTROL_PAUSE)
        return pauses_pause();
    bool is_obeyed = command == CONTROL_FLUSH || pauses_end();
    pauses_flush();
    return is_obeyed;
}

int on_control_tool(uint64_t command, uint64_t modifier, void *argument, const void *address)
{
    return obey((int)command, (int)modifier, argument) ? CONTROL_SUCCESS : CONTROL_IGNORED;
}
