/* The life of a task, and the Enter/Leave stack that each task owns. */
#pragma once

#include "trace.h"

void tasks_start(Trace *trace);

Task *task_new(void);
void task_free(Task *task);
bool task_id_equal(const TaskId *a, const TaskId *b);

/* The thread's current task; rejects the trace if it has none. */
Task *task_current(const Thread *thread);

void task_require_empty_stack(const Task *task, OTF2_LocationRef location, OTF2_TimeStamp time,
                              const char *moment);

void task_enter(const Thread *thread, Region *region);
void task_leave(const Thread *thread, Region *region);
bool task_create(Trace *trace, Thread *thread, const TaskId *id);
bool task_switch(const Trace *trace, Thread *thread, const TaskId *id);
void task_complete(Trace *trace, Thread *thread, const TaskId *id);

/* After the last event: no task is left with open regions or, in a complete trace, alive. */
void tasks_finish(const Trace *trace);
