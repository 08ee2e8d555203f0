#include "command/launch/messages.h"

#include "support/text.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

bool messages_open(struct messages *messages)
{
    g_autofree char *path = NULL;
    g_autoptr(GError) error = NULL;
    messages->fd = g_file_open_tmp("ompscope-run-XXXXXX", &path, &error);
    if (messages->fd < 0) {
        print_error("%s", error->message);
        return false;
    }
    fcntl(messages->fd, F_SETFD, FD_CLOEXEC);
    flock(messages->fd, LOCK_EX);
    messages->path = g_canonicalize_filename(path, NULL);
    return g_setenv(LAUNCHER_LIST_VARIABLE, messages->path, true);
}

GPtrArray *messages_close(struct messages *messages)
{
    close(messages->fd);
    g_autofree char *texts = NULL;
    size_t size = 0;
    g_file_get_contents(messages->path, &texts, &size, NULL);
    unlink(messages->path);
    g_free(messages->path);

    GPtrArray *told = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t at = 0; at < size; at += strlen(texts + at) + 1)
        if (texts[at] && g_hash_table_add(seen, texts + at))
            g_ptr_array_add(told, g_strdup(texts + at));
    return told;
}
