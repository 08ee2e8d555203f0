#include "html/stacks.h"

#include "support/order.h"
#include "terminal/page.h"
#include "json/rows.h"
#include "json/values.h"

enum {
    WIDEST_FRAME = 120,
    STACKS_BYTES = 512 * 1024,
};

static void add_time(json_t *stacks, const char *stack, uint64_t us)
{
    set(stacks, stack, number(number_at(stacks, stack) + us));
}

static char *shorten_frames(const char *stack)
{
    g_auto(GStrv) frames = g_strsplit(stack, ";", -1);
    for (char **frame = frames; *frame; frame++) {
        g_autofree char *whole = *frame;
        *frame = page_shorten(whole, WIDEST_FRAME);
    }
    return g_strjoinv(";", frames);
}

json_t *stacks_parse(const char *folded)
{
    json_t *stacks = json_object();
    g_auto(GStrv) lines = g_strsplit(folded, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *space = strrchr(*line, ' ');
        if (!space)
            continue;
        *space = '\0';
        g_autofree char *stack = shorten_frames(*line);
        add_time(stacks, stack, g_ascii_strtoull(space + 1, NULL, 10));
    }
    return stacks;
}

void stacks_add(json_t *stacks, json_t *more)
{
    const char *stack;
    const json_t *us;
    json_object_foreach(more, stack, us) {
        add_time(stacks, stack, number_of(us));
    }
}

static int heaviest_first(const void *a, const void *b)
{
    uint64_t one = number_of(json_object_iter_value(*(void *const *)a));
    uint64_t other = number_of(json_object_iter_value(*(void *const *)b));
    return DESCENDING(one, other);
}

json_t *stacks_limit(json_t *stacks)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    for (void *at = json_object_iter(stacks); at; at = json_object_iter_next(stacks, at))
        g_ptr_array_add(entries, at);
    g_ptr_array_sort(entries, heaviest_first);
    json_t *kept = json_object();
    size_t bytes = 0;
    for (guint i = 0; i < entries->len; i++) {
        const char *stack = json_object_iter_key(entries->pdata[i]);
        bytes += strlen(stack);
        add_time(kept, bytes <= STACKS_BYTES ? stack : "[lighter paths]",
                 number_of(json_object_iter_value(entries->pdata[i])));
    }
    json_decref(stacks);
    return kept;
}
