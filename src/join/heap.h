// Threads by their next question, with the earliest on top.
#pragma once

#include "replay/hooks.h"

#include <glib.h>

struct head {
    uint64_t time;
    uint64_t rank; // among those of the same time
    void *thread;
};

struct heap {
    struct head *heads;
    size_t count;
};

static inline struct head head_of(void *thread, const struct question *next)
{
    return (struct head){next->time, next->type, thread};
}

static inline bool head_is_earlier(struct head a, struct head b)
{
    if (G_LIKELY(a.time != b.time))
        return a.time < b.time;
    return a.rank != b.rank ? a.rank < b.rank : a.thread < b.thread;
}

static inline void heap_sink(struct heap heap, size_t at, struct head sinking)
{
    for (size_t child; (child = 2 * at + 1) < heap.count; at = child) {
        child +=
            child + 1 < heap.count && head_is_earlier(heap.heads[child + 1], heap.heads[child]);
        if (!head_is_earlier(heap.heads[child], sinking))
            break;
        heap.heads[at] = heap.heads[child];
    }
    heap.heads[at] = sinking;
}

static inline void heap_order(struct heap heap)
{
    for (size_t at = heap.count / 2; at-- > 0;)
        heap_sink(heap, at, heap.heads[at]);
}

// The thread on top has got as far as `next`.
static inline void heap_advance(struct heap *heap, const struct question *next,
                                const struct question *end)
{
    heap->count -= next == end;
    heap_sink(*heap, 0,
              next == end ? heap->heads[heap->count] : head_of(heap->heads->thread, next));
}

// The first question at `time` or later.
static inline const struct question *questions_from(const struct question *first,
                                                    const struct question *end, uint64_t time)
{
    while (first < end) {
        const struct question *middle = first + (end - first) / 2;
        if (middle->time < time)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}
