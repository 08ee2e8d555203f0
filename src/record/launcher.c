#include "record/launcher.h"

#include "record/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    // Beyond it only results are told: a script may start millions of programs.
    LONGEST_LIST = 1 << 20,
};

bool launcher_tell(enum told what, const char *text)
{
    const char *list = getenv(LAUNCHER_LIST_VARIABLE);
    int fd = list ? open(list, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW) : -1;
    if (fd < 0)
        return true;
    struct iovec parts[] = {{&(char){(char)what}, 1}, {(void *)text, strlen(text) + 1}};
    uint64_t size = (uint64_t)lseek(fd, 0, SEEK_END) + 1 + parts[1].iov_len;
    bool is_told = (what != TOLD_RESULTS && size > LONGEST_LIST) ||
                   (file_size_allowed(size) && writev(fd, parts, 2) > 0);
    int error = errno;
    close(fd);
    errno = error;
    return is_told;
}

bool launcher_is_waiting(const char *list)
{
    int fd = open(list, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0)
        return false;
    bool is_locked = flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(fd);
    return is_locked;
}
