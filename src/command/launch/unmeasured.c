#include "command/launch/unmeasured.h"

#include "record/launcher.h"
#include "support/text.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

static const char *first_told(const GPtrArray *told, enum told what)
{
    for (guint i = 0; i < told->len; i++) {
        const char *message = told->pdata[i];
        if (message[0] == (char)what)
            return message + 1;
    }
    return NULL;
}

// By one of libgomp's own messages, which stripping leaves.
static bool has_static_libgomp(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    size_t size = 0;
    const char *bytes = elf && elf_kind(elf) == ELF_K_ELF ? elf_rawfile(elf, &size) : NULL;
    // Put together here, or this command would look like one.
    g_autofree char *mark = g_strdup_printf("%clibgomp: ", '\n');
    bool is_found = bytes && memmem(bytes, size, mark, strlen(mark));
    elf_end(elf);
    close(fd);
    return is_found;
}

// The loader has no part in a fully static program, so that one can't have told.
static const char *find_static_libgomp(const char *program, const GPtrArray *told)
{
    for (guint i = 0; i < told->len; i++) {
        const char *message = told->pdata[i];
        if (message[0] == TOLD_BINARY && !g_str_has_prefix(basename(message + 1), "libgomp") &&
            has_static_libgomp(message + 1))
            return message + 1;
    }
    g_autofree char *path = g_find_program_in_path(program);
    return path && has_static_libgomp(path) ? program : NULL;
}

static char *find_cause(const char *program, const GPtrArray *told, bool has_failed)
{
    const char *tool = first_told(told, TOLD_TOOLS_OFF);
    if (tool)
        return g_strdup_printf("OMP_TOOL=%s keeps the runtime from loading any tool. Unset it.",
                               tool);
    const char *other = first_told(told, TOLD_OTHER_TOOL);
    if (other)
        return g_strdup_printf("the program set OMP_TOOL_LIBRARIES to '%s'.", other);
    const char *binary = find_static_libgomp(program, told);
    if (binary)
        return g_strdup_printf("%s has a static libgomp, which has no interface for tools. Link it "
                               "with the shared one: without -static or libgomp.a.",
                               binary);
    const char *runtime = first_told(told, TOLD_RUNTIME);
    if (runtime && has_failed)
        return g_strdup("the program failed before its OpenMP runtime had started the tool.");
    if (runtime)
        return g_strdup_printf("%s was loaded, but never started the tool. Either this run reached "
                               "no OpenMP construct, or that runtime was built without OMPT.",
                               runtime);
    return g_strdup("no OpenMP runtime was loaded. The program has no OpenMP (was it built with "
                    "-fopenmp?), or was started by one that clears the environment.");
}

void unmeasured_explain(const char *program, const GPtrArray *told, bool has_failed)
{
    if (first_told(told, TOLD_REFUSAL))
        return;
    g_autofree char *cause = find_cause(program, told, has_failed);
    print_error("nothing was measured: %s", cause);
}
