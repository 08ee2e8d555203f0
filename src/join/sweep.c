// Takes the questions about teams and tasks in order of time.
#include "join/sweep.h"

#include "join/portions.h"

enum {
    FIRST_SCOPES = 4,
};

static void pass_over(struct sweep *sweep, struct swept_thread *thread,
                      const struct question *question)
{
    (void)sweep, (void)thread, (void)question;
}

static inline void take_next(struct sweep *sweep, struct swept_thread *thread)
{
    static question_handler *const handlers[] = {
        [ASK_FORK] = regions_fork,
        [ASK_TEAM_BEGIN] = regions_begin,
        [ASK_TASK_CREATE] = tasks_create,
        [ASK_DEPENDENCE] = tasks_depend,
        [ASK_TASK_SUSPEND] = tasks_suspend,
        [ASK_TASK_START] = tasks_start,
        [ASK_TASK_RESUME] = tasks_resume,
        [ASK_TASK_DETACH] = tasks_detach,
        [ASK_TASK_END] = tasks_end,
        [ASK_TASK_FULFIL] = tasks_fulfil,
        [ASK_AWAIT_BEGIN] = tasks_begin_await,
        [ASK_AWAIT_END] = tasks_end_await,
        [ASK_ELSEWHERE] = pass_over,
        [ASK_CHUNK] = chunks_add,
        [ASK_PART] = stretches_part,
        [ASK_BARRIER_END] = stretches_barrier,
        [ASK_BARRIERS_SKIPPED] = stretches_skip,
        [ASK_TEAM_END] = regions_end,
        [ASK_THREAD_END] = stretches_end_thread,
        [ASK_DESCENDANTS] = tasks_add_descendants,
        [ASK_PATH_SHARE] = tasks_add_path_share,
    };
    const struct question *question = thread->next++;
    __builtin_prefetch(question + 16); // they were written on another CPU
    if (thread->lingers.region && question->type != ASK_THREAD_END)
        regions_stop_lingering(thread, question->time);
    scope_add_work(thread->scope, question->useful - thread->work);
    thread->work = question->useful;
    handlers[question->type](sweep, thread, question);
}

// On a coarse clock, what a question depends on can have the same time and be further down another
// thread's queue. It is put off for as long as the others get somewhere.
static bool put_off(struct sweep *sweep, struct heap heap, uint64_t turn)
{
    struct head *top = heap.heads;
    struct swept_thread *thread = top->thread;
    uint64_t rank = turn << 8 | thread->next->type;
    bool is_tie = (heap.count > 1 && top[1].time == top->time) ||
                  (heap.count > 2 && top[2].time == top->time);
    if (G_LIKELY(!is_tie) || top->rank == rank ||
        !(regions_is_early(sweep, thread, thread->next) || tasks_is_early(sweep, thread->next)))
        return false;
    heap_sink(heap, 0, (struct head){top->time, rank, thread});
    return true;
}

// Such a question can be taken ahead of its time. One thread's questions in a row are much easier
// on the branch predictor than all threads' in turn.
static bool needs_no_other_thread(const struct swept_thread *thread)
{
    const struct question *question = thread->next;
    const struct strand *strand = thread->scope->strand;
    switch (question->type) {
    case ASK_FORK:
        return thread->scope != thread->scopes; // or else there may be a shortcut
    case ASK_TEAM_BEGIN:
        return seat_index(question->extra) == 0;
    case ASK_TEAM_END:
        return thread->scope->is_worker;
    case ASK_TASK_CREATE:
    case ASK_TASK_END:
    case ASK_PART:
    case ASK_CHUNK:
    case ASK_DESCENDANTS:
    case ASK_PATH_SHARE:
        return true;
    case ASK_TASK_START:
        return id_thread(question->subject) == thread->number && !thread->has_dependences;
    case ASK_AWAIT_END:
        return question->extra == KIND_TASKWAIT && strand && !strand_has_children(strand);
    default:
        return false;
    }
}

static const struct question *after_parts(const struct swept_thread *thread)
{
    const struct question *question = thread->next;
    while (question < thread->end && question->type == ASK_PART)
        question++;
    return question;
}

static void take_parts_and_next(struct sweep *sweep, struct swept_thread *thread)
{
    do
        take_next(sweep, thread);
    while (thread->next[-1].type == ASK_PART);
}

// Whether all members are in one stretch, and have nothing but their own work before its end.
static bool only_meet_at(const struct region *region, enum question_type end)
{
    for (const struct member *member = region->members; member < region->members + region->count;
         member++) {
        const struct swept_thread *thread = member->thread;
        const struct question *question = after_parts(thread);
        if (question == thread->end || question->type != end || thread->scope->region != region ||
            member->stretch != region->first_open)
            return false;
    }
    return true;
}

// Takes such stretches member by member, in no order of time. False if there was none.
static bool take_plain_stretches(struct sweep *sweep, struct region *region)
{
    bool has_taken = false;
    for (; only_meet_at(region, ASK_BARRIER_END); has_taken = true) {
        for (uint32_t slot = 0; slot < region->count; slot++)
            take_parts_and_next(sweep, region->members[slot].thread);
        while (sweep->portions && portions_cut_stretches(sweep, region))
            ;
    }
    return has_taken;
}

// Whether the thread is about to fork the same team as last time, and all of it to begin.
static bool forks_again(const struct sweep *sweep, const struct swept_thread *primary)
{
    const struct team *team = primary->last_team;
    const struct question *fork = primary->next;
    for (uint32_t rank = 0; rank < team->size; rank++) {
        const struct swept_thread *thread = &sweep->threads[team->threads[rank]];
        const struct question *begin = thread->next + (rank == 0);
        if (begin >= thread->end || begin->type != ASK_TEAM_BEGIN ||
            begin->subject != fork->subject || begin->time < fork->time ||
            seat_index(begin->extra) != rank || seat_team_size(begin->extra) != team->size ||
            thread->lingers.region)
            return false;
    }
    return true;
}

// Whether no worker is seen elsewhere before the region's end.
static bool only_end(const struct region *region)
{
    if (!only_meet_at(region, ASK_TEAM_END))
        return false;
    uint64_t end = after_parts(region->primary)->time;
    for (uint32_t slot = 1; slot < region->count; slot++) {
        const struct swept_thread *worker = region->members[slot].thread;
        const struct question *next = after_parts(worker) + 1;
        if (next < worker->end && next->time < end)
            return false;
    }
    return true;
}

// The same for as much of a region as is plain. False if that is not all of it.
static bool take_plain_region(struct sweep *sweep, struct swept_thread *primary)
{
    const struct team *team = primary->last_team;
    take_next(sweep, primary);
    struct region *region = primary->innermost;
    for (uint32_t rank = 0; rank < team->size; rank++)
        take_next(sweep, &sweep->threads[team->threads[rank]]);
    take_plain_stretches(sweep, region);
    if (!only_end(region))
        return false;
    for (uint32_t slot = region->count; slot-- > 0;)
        take_parts_and_next(sweep, region->members[slot].thread);
    return true;
}

// Ordering the heap anew must not cost more than a team has saved.
static bool is_worth_reordering(size_t team_size, size_t threads)
{
    return 4 * team_size >= threads;
}

// True if several threads have moved on. `thread` is the earliest, so then it is among them.
static bool take_shortcut(struct sweep *sweep, struct swept_thread *thread, size_t threads)
{
    struct region *region = thread->scope->region;
    if (thread->next->type == ASK_BARRIER_END)
        return region && is_worth_reordering(region->count, threads) &&
               !region->stretches[region->first_open % OPEN_STRETCHES].arrived &&
               take_plain_stretches(sweep, region);
    const struct question *first = thread->next;
    while (thread->next < thread->end && thread->next->type == ASK_FORK &&
           thread->scope == thread->scopes) {
        if (sweep->portions && portions_cut_regions(sweep, thread))
            continue;
        if (!thread->last_team || !is_worth_reordering(thread->last_team->size, threads) ||
            !forks_again(sweep, thread) || !take_plain_region(sweep, thread))
            break;
    }
    return thread->next != first;
}

static void reorder(struct heap *heap)
{
    size_t count = heap->count;
    heap->count = 0;
    for (size_t i = 0; i < count; i++) {
        struct swept_thread *thread = heap->heads[i].thread;
        if (thread->next < thread->end)
            heap->heads[heap->count++] = head_of(thread, thread->next);
    }
    heap_order(*heap);
}

void sweep_run(struct sweep *sweep)
{
    struct heap heap = sweep->heap;
    sweep->heap.count = 0;
    reorder(&heap);
    for (uint64_t turn = 1; heap.count > 0; turn++) {
        while (G_UNLIKELY(put_off(sweep, heap, turn)))
            ;
        struct swept_thread *thread = heap.heads->thread;
        if (take_shortcut(sweep, thread, heap.count)) {
            reorder(&heap);
            continue;
        }
        do
            take_next(sweep, thread);
        while (thread->next < thread->end && needs_no_other_thread(thread));
        heap_advance(&heap, thread->next, thread->end);
    }
}

struct swept_thread *sweep_thread(struct sweep *sweep, uint32_t index)
{
    struct swept_thread *thread = &sweep->threads[index];
    if (thread->scopes)
        return thread;
    thread->index = index;
    thread->number = sweep->roster->recording->threads[index].number;
    thread->joined = &sweep->roster->threads[index];
    thread->scope = thread->scopes = g_new0(struct scope, FIRST_SCOPES);
    thread->scopes_end = thread->scopes + FIRST_SCOPES;
    thread->scope->strand = strand_new(&sweep->graph, NULL);
    return thread;
}

void sweep_offer(struct sweep *sweep, struct swept_thread *thread, const struct question *first,
                 const struct question *end)
{
    thread->next = thread->next_cut = first;
    thread->end = end;
    sweep->heap.heads[sweep->heap.count++].thread = thread;
}

void sweep_withdraw(struct sweep *sweep)
{
    while (sweep->heap.count) {
        struct swept_thread *thread = sweep->heap.heads[--sweep->heap.count].thread;
        thread->end = thread->next;
    }
}

struct sweep *sweep_new(struct roster *roster, struct join *totals)
{
    size_t count = roster->recording->thread_count;
    struct sweep *sweep = g_new(struct sweep, 1);
    *sweep = (struct sweep){.roster = roster,
                            .join = totals,
                            .threads = g_new0(struct swept_thread, count),
                            .heap.heads = g_new(struct head, count),
                            .graph.paths.steps.files = roster->files};
    tasks_prepare(sweep);
    return sweep;
}

void sweep_finish(struct sweep *sweep)
{
    tasks_finish(sweep);
    regions_finish(sweep);
    for (struct swept_thread *thread = sweep->threads;
         thread < sweep->threads + sweep->roster->recording->thread_count; thread++)
        if (thread->scopes) {
            thread->joined->imbalance += thread->imbalance;
            thread->joined->work = MAX(thread->joined->work, thread->work);
            thread->joined->unseen_work += thread->unseen_work;
            strand_free(&sweep->graph, thread->scopes->strand);
            g_free(thread->scopes);
        }
    graph_free(&sweep->graph);
    g_free(sweep->heap.heads);
    g_free(sweep->threads);
    g_free(sweep);
}
