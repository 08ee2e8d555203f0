#include "analysis/run.h"

#include "analysis/costs.h"
#include "analysis/sums.h"
#include "load/cursor.h"
#include "support/parallel.h"
#include "support/progress.h"
#include "support/text.h"

static bool knows_end(const struct recording *recording)
{
    return recording->info.ending != ENDING_UNKNOWN || recording->is_running;
}

// On the records' clock, which stands still in a pause.
static uint64_t last_moment(const struct process_info *info)
{
    return info->paused_at ? info->paused_at
                           : info->last.ticks - MIN(info->last.ticks, info->paused_ticks);
}

uint64_t run_paused_ns(const struct run *run)
{
    const struct process_info *info = &run->recording->info;
    uint64_t ticks = knows_end(run->recording) ? info->last.ticks - MIN(info->last.ticks, run->end)
                                               : info->paused_ticks;
    return duration_ns(&run->timebase, ticks) +
           (info->began_paused ? info->first.ns - info->start_ns : 0);
}

uint64_t run_start_up_ns(const struct run *run, size_t index)
{
    uint64_t begin = moment_ns(&run->timebase, run->threads[index].replay->is.begin);
    return run->threads[index].replay->thread == 0 ? MIN(begin, run->recording->info.start_up_ns)
                                                   : 0;
}

uint64_t run_shutdown_ns(const struct run *run, size_t index)
{
    const struct progress *own = &run->threads[index].replay->is;
    uint64_t last = own->end;
    for (size_t i = 0; own->is_main && run->threads[index].is_whole && i < run->thread_count; i++) {
        const struct progress *other = &run->threads[i].replay->is;
        // After a pthread_exit(), the program goes on in another thread.
        if (other->first_fork && !other->is_helper && other->thread_type == THREAD_INITIAL &&
            other->end > own->end)
            return 0;
        if (other->thread_type == THREAD_WORKER && other->begin < own->end &&
            run->threads[i].at_end.has_ended)
            last = MAX(last, other->end);
    }
    return moment_ns(&run->timebase, MIN(last, run->end)) -
           moment_ns(&run->timebase, MIN(own->end, run->end));
}

static struct whereabouts find_whereabouts(const struct replay *replay)
{
    struct whereabouts where = {.has_ended = replay->is.end != 0};
    const struct frame *frame = replay->top;
    while (frame > replay->frames && frame->kind == KIND_NONE)
        frame--;
    where.is_waiting = replay_awaits_lock(replay, &where.kind);
    where.site = replay->is.request.site;
    if (!where.is_waiting) {
        where.kind = frame->kind;
        where.site = row_site(replay_row(replay, frame->row)->key);
        where.is_waiting = frame->activity == ACTIVITY_WAIT;
        frame -= frame > replay->frames;
    }

    while (frame > replay->frames && frame->family != FAMILY_MUTEX)
        frame--;
    const struct hold *hold = replay->is.newest_hold.lock ? &replay->is.newest_hold
                              : replay->holds.count       ? table_at(&replay->holds, 0)
                                                          : NULL;
    where.holds_lock = hold || frame > replay->frames;
    where.lock_site = row_site(replay_row(replay, hold ? hold->row : frame->row)->key);
    return where;
}

// Without the join: continues the thread's fold, or makes one.
static void fold_thread(size_t index, void *data)
{
    struct run *run = data;
    const struct recorded_thread *recorded = &run->recording->threads[index];
    struct cursor cursor = {.recording = run->recording, .thread = recorded};
    struct thread_run *thread = &run->threads[index];
    if (recorded->fold) {
        cursor.offset = recorded->events_size;
        thread->replay = recorded->fold;
        thread->replay->until = run->end;
    } else {
        thread->replay = cursor_new_replay(&cursor, run->end);
    }
    cursor_feed_all(&cursor, thread->replay);
    thread->is_whole = cursor.is_whole;
}

static void drop_replays(struct run *run)
{
    for (size_t i = 0; i < run->thread_count; i++) {
        if (run->threads[i].replay != run->recording->threads[i].fold)
            replay_free(run->threads[i].replay);
        run->threads[i].replay = NULL;
    }
}

static void announce_pass(const struct run *run, const char *what)
{
    progress_begin(what, recording_event_bytes(run->recording));
}

static void find_cut(struct run *run)
{
    run->timeline_end = run->end;
    for (size_t i = 0; i < run->thread_count; i++) {
        const struct replay *fold = run->recording->threads[i].fold;
        if (fold && fold->is.timeline_end < run->timeline_end) {
            run->timeline_end = fold->is.timeline_end;
            run->cut_cause = (int)fold->is.cut_cause;
        }
    }
}

struct run *run_open(const struct recording *recording)
{
    struct run *run = g_new0(struct run, 1);
    run->recording = recording;
    run->symbols = symbols_open(recording->modules, recording->module_count);
    run->timebase = timebase_of(recording);
    run->thread_count = recording->thread_count;
    run->threads = g_new0(struct thread_run, run->thread_count);
    bool has_timeline = recording->info.outputs & OUTPUTS_WITH_TIMELINE;
    run->is_summed = !has_timeline;
    for (size_t i = 0; i < run->thread_count; i++) {
        run->threads[i].number = recording->threads[i].shown_number;
        run->is_summed |= recording->threads[i].fold != NULL;
    }

    run->end = knows_end(recording) ? last_moment(&recording->info) : UINT64_MAX;
    announce_pass(run, "reading events");
    if (run->is_summed || !knows_end(recording))
        parallel_for(run->thread_count, fold_thread, run);
    if (!knows_end(recording)) {
        run->end = last_moment(&recording->info);
        for (size_t i = 0; i < run->thread_count; i++)
            run->end = MAX(run->end, run->threads[i].replay->is.now);
    }
    if (!run->is_summed)
        drop_replays(run);

    find_cut(run);
    struct grain grain = {ticks_in(&run->timebase, TINY_TASK_NS),
                          ticks_in(&run->timebase, SLOW_BARRIER_NS)};
    announce_pass(run, "joining threads");
    run->join = has_timeline ? join_threads(recording, run->timeline_end, grain) : NULL;
    if (run->join && run->join->files.error) {
        recording_note(
            recording,
            "There is no timeline, for want of a temporary file in the results folder: %s.",
            g_strerror(run->join->files.error));
        g_clear_pointer(&run->join, join_free);
        if (!run->is_summed)
            parallel_for(run->thread_count, fold_thread, run);
        run->is_summed = true;
    }
    return run;
}

static void finish_thread(struct thread_run *thread, uint64_t end)
{
    thread->at_end = find_whereabouts(thread->replay);
    replay_finish(thread->replay, end, thread->is_whole);
}

struct drawing {
    const struct run *run;
    const struct canvas *canvas;
    struct sampler *const *samplers;
    struct thread_run *kept; // or NULL
};

static void replay_with_replies(size_t index, void *data)
{
    const struct drawing *drawing = data;
    const struct run *run = drawing->run;
    const struct canvas *canvas = drawing->canvas;
    struct cursor cursor = {.recording = run->recording, .thread = &run->recording->threads[index]};
    struct thread_run thread = {.number = cursor.thread->shown_number,
                                .replay = cursor_new_replay(&cursor, run->timeline_end)};
    thread.replay->hooks = (struct hooks){
        .decoder = &drawing_decoder,
        .timeline = canvas ? canvas->timeline : NULL,
        .drawn = canvas ? canvas->begin_thread(canvas->self, index, thread.replay) : NULL,
        .sampler = drawing->samplers ? drawing->samplers[index] : NULL,
        .hide_tasks = run->join->tasks_conflict || run->join->teams_conflict};
    struct spool_reader replies[TOPIC_COUNT];
    for (int topic = 0; topic < TOPIC_COUNT; topic++) {
        replies[topic] = spool_read(&run->join->threads[index].replies[topic]);
        thread.replay->hooks.replies[topic] = &replies[topic].source;
    }
    cursor_feed_all(&cursor, thread.replay);
    thread.is_whole = cursor.is_whole;
    if (!thread.is_whole) // what it did next is not known
        thread.replay->hooks.sampler = NULL;
    finish_thread(&thread, run->timeline_end);
    if (canvas)
        canvas->end_thread(thread.replay->hooks.drawn, thread.replay);
    for (int topic = 0; topic < TOPIC_COUNT; topic++)
        g_free(replies[topic].buffer);
    if (drawing->kept)
        drawing->kept[index] = thread;
    else
        replay_free(thread.replay);
}

void run_redraw(const struct run *run, const struct canvas *canvas)
{
    announce_pass(run, "exporting the timeline");
    parallel_for(run->thread_count, replay_with_replies,
                 &(struct drawing){run, canvas, NULL, NULL});
}

static void count_losses(struct run *run)
{
    const struct recording *recording = run->recording;
    run->lost_events = recording->info.lost_events;
    size_t truncated = recording->info.threads > run->thread_count
                           ? recording->info.threads - run->thread_count
                           : 0;
    for (size_t i = 0; i < run->thread_count; i++) {
        const struct ring *ring = recording->threads[i].ring;
        uint64_t events = run->threads[i].replay->is.events;
        if (!run->threads[i].is_whole && ring && ring->folded_events > events)
            run->lost_events += ring->folded_events - events + ring_events(ring);
        // A thread that was only just starting has nothing to lose.
        truncated +=
            !run->threads[i].is_whole && (events || ring || recording->threads[i].events_size ||
                                          recording->info.ending == ENDING_EXIT);
    }
    // Only its sites tell that a killed process had threads, if none of them has left a file.
    bool has_lost_all = !run->thread_count && recording->site_count > SITE_FIRST;
    truncated = MAX(truncated, has_lost_all);
    if (truncated && !recording->is_on_this_host && recording->info.ending == ENDING_UNKNOWN)
        recording_note(recording,
                       "The last seconds of each thread are missing: they are in the shared memory "
                       "of %s, where `ompscope report` recovers them.",
                       recording->info.host);
    else if (has_lost_all)
        recording_note(recording, "All events are missing: neither the results folder nor shared "
                                  "memory has a file of any thread.");
    else if (truncated)
        recording_note(recording, "The last events of %zu thread%s are missing from the recording.",
                       truncated, plural(truncated));
    run->truncated_threads = truncated;
}

void run_replay(struct run *run, const struct canvas *canvas, struct sampler *const *samplers)
{
    struct drawing drawing = {run, canvas, samplers, run->is_summed ? NULL : run->threads};
    announce_pass(run, "writing results");
    if (run->join && (canvas || samplers || !run->is_summed))
        parallel_for(run->thread_count, replay_with_replies, &drawing);
    if (run->is_summed) {
        for (size_t i = 0; i < run->thread_count; i++)
            finish_thread(&run->threads[i], run->end);
        sums_settle_workers(run);
        sums_find_imbalance(run);
    }
    // Even a timeline that stops early can know more: the imbalance that moves between threads.
    if (run->join && (!run->is_summed || run->join->imbalance > run->imbalance)) {
        for (size_t i = 0; i < run->thread_count; i++)
            run->threads[i].imbalance = run->join->threads[i].imbalance;
        run->imbalance = run->join->imbalance;
    }
    count_losses(run);
}

bool run_has_whole_threads(const struct run *run)
{
    for (size_t i = 0; i < run->thread_count; i++)
        if (!run->threads[i].is_whole)
            return false;
    return !run->truncated_threads;
}

// In a process that exited, a truncated thread has lost one event at least.
uint64_t run_missing_events(const struct run *run)
{
    return MAX(run->lost_events,
               run->recording->info.ending == ENDING_EXIT ? run->truncated_threads : 0);
}

bool run_is_timeline_complete(const struct run *run)
{
    return run->join && !run->is_summed && !run->truncated_threads && !run->lost_events;
}

const char *run_why_no_timeline(const struct run *run)
{
    return run->recording->info.outputs & OUTPUTS_WITH_TIMELINE
               ? "there is no timeline without a temporary file in the results folder"
               : "the run kept no timeline; measure again with otf2, html or chrome in "
                 "OMPSCOPE_OUTPUTS";
}

uint64_t run_start_unix_ns(const struct run *run)
{
    return process_start_unix_ns(&run->recording->info);
}

char *run_thread_name(const struct run *run, size_t index)
{
    const struct thread_run *thread = &run->threads[index];
    return g_strdup_printf("%s %u", thread->replay->is.is_helper ? "helper" : "thread",
                           thread->number);
}

void run_free(struct run *run)
{
    drop_replays(run);
    g_clear_pointer(&run->join, join_free);
    symbols_close(run->symbols);
    g_free(run->threads);
    g_free(run);
}
