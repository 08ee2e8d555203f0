// Follows each task from its creation to its end, on whichever threads that happens.
#include "join/sweep.h"

struct detached_task {
    uint64_t id, home;
    struct link *gates;
};

void tasks_prepare(struct sweep *sweep)
{
    tables_start(&sweep->detached, sizeof(struct detached_task));
    live_tasks_grow(&sweep->tasks);
    tables_start(&sweep->sites_on_path, sizeof(struct keyed_ticks));
}

// Tells apart the places where a thread can be; 0 if it is in a region that is not known.
static uint64_t home_of(struct sweep *sweep, struct swept_thread *thread)
{
    if (thread->scope->in_team)
        return thread->scope->region ? thread->scope->region->serial : 0;
    if (!thread->joined->solo_team) {
        g_autofree struct team *team = g_malloc0(sizeof *team + sizeof *team->threads);
        team->threads[team->size++] = thread->index;
        thread->joined->solo_team = roster_intern(sweep->roster, team)->id;
    }
    return UINT64_MAX - thread->index;
}

void tasks_create(struct sweep *sweep, struct swept_thread *thread, const struct question *create)
{
    thread->dependent = create->subject;
    // A target task runs in the helpers' team, and the timeline shows it as a plain region.
    if (create->subject & ID_TARGET)
        return;
    const struct scope *scope = thread->scope;
    struct task **link = live_task_link(&sweep->tasks, create->subject);
    uint64_t home = home_of(sweep, thread);
    if (*link || !home)
        sweep->join->tasks_conflict = true;
    if (*link)
        return;
    struct strand *strand = strand_new(&sweep->graph, scope->strand);
    live_task_add(
        &sweep->tasks, link,
        (struct task){
            .id = create->subject, .home = home, .created_at = create->time, .strand = strand});
    strand->is_undeferred = create->extra & TASK_UNDEFERRED;
}

void tasks_depend(struct sweep *sweep, struct swept_thread *thread,
                  const struct question *dependence)
{
    struct strand *parent = thread->scope->strand;
    thread->has_dependences = true;
    const struct task *task = *live_task_link(&sweep->tasks, thread->dependent);
    if (parent && (task || thread->dependent == AWAITING))
        strand_depend(&sweep->graph, parent, task ? task->strand : parent, dependence->extra,
                      dependence->subject);
}

bool tasks_is_early(const struct sweep *sweep, const struct question *question)
{
    if (question->type != ASK_TASK_START && question->type != ASK_TASK_RESUME)
        return false;
    const struct task *task = *live_task_link(&sweep->tasks, question->subject);
    return !task || task->state == TASK_IS_RUNNING;
}

// NULL if the task can't be where the thread says.
static struct task *enter_task(struct sweep *sweep, struct swept_thread *thread, uint64_t id,
                               enum task_state expected)
{
    struct task *task = *live_task_link(&sweep->tasks, id);
    if (task && (task->state != expected || task->home != home_of(sweep, thread)))
        task = NULL;
    if (task)
        task->state = TASK_IS_RUNNING;
    else if (!(id & ID_TARGET))
        sweep->join->tasks_conflict = true;
    scope_push(thread)->strand = task ? task->strand : NULL;
    return task;
}

// Nothing tells what a task from a pause follows, so each of its parts starts a path. The task
// beneath may be waiting for it, and can't go on before its end in any case.
static void enter_untracked(struct sweep *sweep, struct swept_thread *thread, uint64_t id,
                            spool_place start)
{
    // A target task has the same mark. One that its creator runs at once is no start of a path.
    if (!(id & ID_UNTRACKED) || id == thread->dependent)
        return;
    struct strand *strand = thread->scope->strand = strand_new(&sweep->graph, NULL);
    strand->runner = (struct runner){start, thread->index, (uint16_t)id_site(id), true};
    strand->is_undeferred = true;
}

void tasks_start(struct sweep *sweep, struct swept_thread *thread, const struct question *start)
{
    const struct task *task = enter_task(sweep, thread, start->subject, TASK_IS_NEW);
    if (!task) {
        enter_untracked(sweep, thread, start->subject, start->detail);
        return;
    }
    sweep->join->tasks_conflict |= start->time < task->created_at;
    task->strand->runner =
        (struct runner){start->detail, thread->index, (uint16_t)id_site(task->id), true};
    if (task->strand->awaits)
        strand_pass_gates(&sweep->graph, task->strand);
}

void tasks_resume(struct sweep *sweep, struct swept_thread *thread, const struct question *resume)
{
    const struct task *task = enter_task(sweep, thread, resume->subject, TASK_IS_SUSPENDED);
    if (task)
        reply_amend(sweep->threads[task->suspended_on].replies, task->suspension, ASK_TASK_SUSPEND,
                    (struct reply){.value = true});
    else
        enter_untracked(sweep, thread, resume->subject, NO_START);
}

void tasks_suspend(struct sweep *sweep, struct swept_thread *thread, const struct question *suspend)
{
    if (suspend->subject & ID_UNTRACKED) {
        tasks_end(sweep, thread, suspend);
        return;
    }
    if (!scope_pop_task(thread))
        return;
    struct task *task = *live_task_link(&sweep->tasks, suspend->subject);
    g_assert(task);
    task->state = TASK_IS_SUSPENDED;
    task->suspension = suspend->detail;
    task->suspended_on = thread->index;
}

void tasks_end(struct sweep *sweep, struct swept_thread *thread, const struct question *end)
{
    struct strand *strand = scope_pop_task(thread);
    const struct scope *outer = thread->scope;
    if (!strand)
        return;
    strand_end(&sweep->graph, strand);
    struct team_stretch *stretch = scope_stretch(outer);
    if (stretch) {
        stretch->tasks++;
        if (end->time + (strand->runner.site > stretch->task_site) > stretch->last_task_end) {
            stretch->last_task_end = end->time;
            stretch->task_site = strand->runner.site;
        }
    }
    if (stretch || !outer->in_team)
        strand_offer(&sweep->graph, strand, stretch ? &stretch->heaviest : &thread->heaviest_task);
    if (strand->is_undeferred && outer->strand) {
        struct path path = {0};
        strand_offer(&sweep->graph, strand, &path);
        strand_follow(&sweep->graph, outer->strand, path);
        path_release(&sweep->graph.paths, path.last);
    }
    strand_free(&sweep->graph, strand);
    if (!(end->subject & ID_UNTRACKED))
        live_task_remove(&sweep->tasks, live_task_link(&sweep->tasks, end->subject));
}

void tasks_detach(struct sweep *sweep, struct swept_thread *thread, const struct question *detach)
{
    if (!thread->scope->strand)
        return;
    struct detached_task *task = tables_entry(&sweep->detached, detach->subject);
    links_release(&sweep->graph, &task->gates);
    task->home = home_of(sweep, thread);
    task->gates = strand_keep_gates(&sweep->graph, thread->scope->strand);
}

// What waits for a detached task also follows the code that fulfils its event. Paths can be
// compared only within a team.
void tasks_fulfil(struct sweep *sweep, struct swept_thread *thread, const struct question *fulfil)
{
    uint32_t index = table_find(&sweep->detached, fulfil->subject);
    if (index == TABLE_ABSENT)
        return;
    struct detached_task *task = table_at(&sweep->detached, index);
    // home_of() would give a team to a thread that has none.
    bool has_home = thread->scope->in_team || thread->joined->solo_team;
    if (thread->scope->strand && has_home && task->home == home_of(sweep, thread)) {
        for (const struct link *link = task->gates; link; link = link->next)
            strand_offer(&sweep->graph, thread->scope->strand, &link->gate->path);
        sweep->join->fulfilled_in_team++;
    }
    links_release(&sweep->graph, &task->gates);
    table_remove(&sweep->detached, index);
}

// Work that is part of the task's, ahead of the thread's questions and beside its path.
static void add_inner_work(struct swept_thread *thread, uint64_t ticks)
{
    thread->scope->task_work += ticks;
    thread->work += ticks;
}

void tasks_add_descendants(struct sweep *sweep, struct swept_thread *thread,
                           const struct question *descendants)
{
    (void)sweep;
    add_inner_work(thread, descendants->detail);
    struct team_stretch *stretch = scope_stretch(thread->scope);
    if (stretch)
        stretch->tasks += descendants->subject;
}

void tasks_add_path_share(struct sweep *sweep, struct swept_thread *thread,
                          const struct question *share)
{
    add_inner_work(thread, share->subject);
    if (thread->scope->strand)
        strand_add_share(&sweep->graph, thread->scope->strand, (uint16_t)share->extra,
                         share->subject);
}

void tasks_begin_await(struct sweep *sweep, struct swept_thread *thread,
                       const struct question *begin)
{
    struct strand *strand = thread->scope->strand;
    thread->dependent = begin->extra == KIND_TASKWAIT_DEPEND ? AWAITING : 0;
    if (strand && begin->extra == KIND_TASKGROUP)
        strand_begin_group(&sweep->graph, strand);
}

void tasks_end_await(struct sweep *sweep, struct swept_thread *thread, const struct question *end)
{
    struct strand *strand = thread->scope->strand;
    if (strand && end->extra == KIND_TASKWAIT)
        strand_await_children(&sweep->graph, strand);
    else if (strand && end->extra == KIND_TASKGROUP)
        strand_end_group(&sweep->graph, strand);
    else if (strand && end->extra == KIND_TASKWAIT_DEPEND)
        strand_pass_gates(&sweep->graph, strand);
}

void tasks_finish(struct sweep *sweep)
{
    sweep->join->tasks_are_unfinished |= sweep->tasks.count > 0;
    for (uint32_t i = 0; i < sweep->detached.count; i++)
        links_release(&sweep->graph,
                      &((struct detached_task *)table_at(&sweep->detached, i))->gates);
    table_free(&sweep->detached);
    live_tasks_free(&sweep->tasks, &sweep->graph);
    table_free(&sweep->sites_on_path);
}
