#include "gomp/static_tls.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

// The loader reads every entry of this name, so the user's own stays as it is.
#define TUNABLE "GLIBC_TUNABLES=glibc.rtld.optional_static_tls="
// Repeats the entry that is meant for this process only, and that its children must not see.
#define MARK_NAME "_OMPSCOPE_LENT"
#define MARK MARK_NAME "="

enum {
    DEFAULT_ROOM = 256, // the rest of the loader's surplus is for what the program opens later
    SPARE_ROOM = 4096,
};

static char **arguments, **environment;
static size_t room = DEFAULT_ROOM, needed;

void static_tls_begin(char **its_arguments, char **its_environment)
{
    arguments = its_arguments;
    environment = its_environment;
    // The array keeps its length, as some runtimes look for the auxiliary vector behind it.
    static char blank[] = MARK;
    const char *lent = getenv(MARK_NAME);
    if (!lent || strncmp(lent, TUNABLE, strlen(TUNABLE)) != 0)
        return;
    room = strtoul(lent + strlen(TUNABLE), NULL, 10) - SPARE_ROOM / 2;
    for (char **entry = environment; *entry; entry++)
        if (strcmp(*entry, lent) == 0 || strncmp(*entry, MARK, strlen(MARK)) == 0)
            *entry = blank;
}

static size_t tls_size(const char *library)
{
    ElfW(Ehdr) header = {0};
    ElfW(Phdr) segment;
    size_t size = 0;
    int fd = open(library, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    if (read(fd, &header, sizeof header) == sizeof header)
        lseek(fd, (off_t)header.e_phoff, SEEK_SET);
    for (int i = 0; i < header.e_phnum && read(fd, &segment, sizeof segment) == sizeof segment; i++)
        if (segment.p_type == PT_TLS)
            size = segment.p_memsz + segment.p_align;
    close(fd);
    return size;
}

// The name that it was started by, unless that is a script's.
static const char *program_path(char resolved[PATH_MAX])
{
    char started_as[PATH_MAX];
    const char *name = (const char *)getauxval(AT_EXECFN);
    if (!realpath("/proc/self/exe", resolved))
        return "/proc/self/exe";
    return realpath(name, started_as) && strcmp(started_as, resolved) == 0 ? name : resolved;
}

static void start_again(void)
{
    char tunable[sizeof TUNABLE + 32], lent[sizeof MARK + sizeof tunable], path[PATH_MAX];
    snprintf(tunable, sizeof tunable, TUNABLE "%zu", needed + SPARE_ROOM);
    snprintf(lent, sizeof lent, MARK "%s", tunable);
    size_t count = 0;
    while (environment[count])
        count++;
    char **extended = (char **)calloc(count + 3, sizeof *extended), **next = extended;
    if (!extended)
        return;
    for (size_t i = 0; i < count; i++)
        if (strcmp(environment[i], MARK) != 0)
            *next++ = environment[i];
    *next++ = tunable;
    *next = lent;
    execve(program_path(path), arguments, extended);
    free((void *)extended);
}

void static_tls_make_room(const char *library)
{
    needed += tls_size(library);
    // Without a base, the loader itself was the command, and its options are no longer known.
    if (needed > room && getauxval(AT_BASE))
        start_again();
}
