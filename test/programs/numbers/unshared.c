// Runs every common construct while all of the tool's static memory is read-only. That is where
// the state lies that its threads share. Prints in how many attempts something wrote there.
#include "stopwatch.h"

#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ATTEMPTS = 5,
    ROUNDS = 20,
};

static char *tool_data;
static size_t tool_bytes;
static atomic_int was_written, sink;

static int find_tool_data(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    uintptr_t page = (uintptr_t)getpagesize();
    for (int i = 0; strstr(module->dlpi_name, "libtool.so") && i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W) {
            tool_data = (char *)(start / page * page);
            tool_bytes = start % page + segment->p_memsz;
        }
    }
    return 0;
}

static void note_write(int signal)
{
    (void)signal;
    was_written = 1;
    mprotect(tool_data, tool_bytes, PROT_READ | PROT_WRITE);
}

static __attribute__((noinline)) void constructs(void)
{
#pragma omp parallel num_threads(4)
    {
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 8; i++) {
#pragma omp task depend(inout : sink)
            sink++;
        }
#pragma omp for schedule(static) nowait
        for (int i = 0; i < 8; i++)
            sink++;
#pragma omp critical
        sink++;
#pragma omp masked
        sink++;
#pragma omp single
        sink++;
#pragma omp taskwait
#pragma omp barrier
        sink++;
    }
}

static int attempt(void)
{
    was_written = 0;
    mprotect(tool_data, tool_bytes, PROT_READ);
    for (int round = 0; round < ROUNDS; round++)
        constructs();
    mprotect(tool_data, tool_bytes, PROT_READ | PROT_WRITE);
    return was_written;
}

int main(void)
{
    omp_get_max_threads();
    dl_iterate_phdr(find_tool_data, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = note_write}, NULL);
    report("written_at_first", attempt());
    for (int i = 0; i < ATTEMPTS; i++)
        report("written", attempt());
    return 0;
}
