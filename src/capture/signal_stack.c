#include "capture/signal_stack.h"

#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>

enum {
    // Generous, as the program's own handlers may end up on it. Untouched pages cost nothing.
    STACK_BYTES = 256 * 1024,
};

void *signal_stack_install(void)
{
    stack_t stack;
    if (sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE))
        return NULL;
    void *memory = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = STACK_BYTES}, NULL);
    return memory;
}

void signal_stack_remove(void *stack)
{
    stack_t now;
    if (stack && sigaltstack(NULL, &now) == 0 && now.ss_sp == stack &&
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0)
        munmap(stack, STACK_BYTES);
}
