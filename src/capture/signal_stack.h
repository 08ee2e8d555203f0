// A stack on which a thread can still handle the overflow of its own.
#pragma once

// NULL if the thread has one already.
void *signal_stack_install(void);
void signal_stack_remove(void *stack);
