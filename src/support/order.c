#include "support/order.h"

static int by_text(const void *a, const void *b, void *unused)
{
    (void)unused;
    return strcmp(a, b);
}

GTree *tree_by_text(GDestroyNotify free_value)
{
    return g_tree_new_full(by_text, NULL, g_free, free_value);
}
