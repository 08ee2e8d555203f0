// Objects of one size that come and go by the million. Freeing the pool frees them all.
#pragma once

#include <glib.h>

struct pool {
    void *spare;
    GSList *all;
};

// Not cleared.
static inline void *pool_take(struct pool *pool, size_t size)
{
    enum {
        BATCH = 64,
    };
    if (G_UNLIKELY(!pool->spare)) {
        char *batch = pool->spare = g_malloc(BATCH * size);
        pool->all = g_slist_prepend(pool->all, batch);
        for (size_t i = 0; i < BATCH; i++)
            *(void **)(batch + i * size) = i + 1 < BATCH ? batch + (i + 1) * size : NULL;
    }
    void *object = pool->spare;
    memcpy(&pool->spare, object, sizeof pool->spare);
    return object;
}

static inline void pool_return(struct pool *pool, void *object)
{
    memcpy(object, &pool->spare, sizeof pool->spare);
    pool->spare = object;
}

static inline void pool_free(struct pool *pool)
{
    g_slist_free_full(pool->all, g_free);
}
