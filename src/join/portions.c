#include "join/portions.h"

#include "join/totals.h"

enum {
    PORTIONS_FOR_EACH_WORKER = 2,
    // In questions of one thread. Finding a cut takes as long as some twenty do.
    SMALLEST_PORTION = 64,
    SMALLEST_AIM = 256,
    FEWEST_CUTS = 16, // in a window
};

void portions_start(struct portions *portions, const struct feeds *feeds, size_t workers)
{
    // A window's portions may be of uneven size, so there is room for twice as many.
    size_t limit =
        workers > 1 ? 2 * MIN(PORTIONS_FOR_EACH_WORKER * workers, LARGEST_BATCH / SMALLEST_AIM) : 0;
    *portions =
        (struct portions){.feeds = feeds, .all = g_new0(struct portion, limit), .limit = limit};
}

// A portion adds its span to the threads' own paths only afterwards, so nothing may look at those.
bool portions_open_window(struct portions *portions, struct sweep *sweep)
{
    const struct feeds *feeds = portions->feeds;
    size_t most = 0;
    bool has_cuts = false;
    sweep->portions = NULL;
    for (size_t i = 0; i < feeds->live_count; i++) {
        const struct feed *feed = &feeds->of_thread[feeds->live[i]];
        const struct window_part *teams = &feed->window[TOPIC_TEAMS];
        const struct marks *own = &feed->digest.own_business;
        if (marks_up_to(own, teams->to) != marks_up_to(own, teams->from))
            return false;
        const struct marks *ends = &feed->digest.stretch_ends;
        has_cuts |= marks_up_to(ends, teams->to) - marks_up_to(ends, teams->from) >= FEWEST_CUTS;
        most = MAX(most, teams->to - teams->from);
    }
    if (!portions->limit || !has_cuts)
        return false;
    portions->size = MAX(SMALLEST_AIM, 2 * most / portions->limit + SMALLEST_PORTION / 4);
    sweep->portions = portions;
    return true;
}

static struct portion *next_portion(struct sweep *sweep)
{
    struct portion *portion = &sweep->portions->all[sweep->portions->count];
    if (!portion->sweep) {
        totals_start(&portion->totals);
        portion->sweep = sweep_new(sweep->roster, &portion->totals);
    }
    return portion;
}

// The portion takes the questions that each of its threads was offered.
static void hand_over(struct sweep *sweep, struct portion *portion)
{
    const struct heap *heap = &portion->sweep->heap;
    for (const struct head *head = heap->heads; head < heap->heads + heap->count; head++) {
        struct swept_thread *taker = head->thread, *thread = &sweep->threads[taker->index];
        taker->work = thread->work;
        taker->replies = thread->replies; // it changes none but those to its own questions
        thread->next = taker->end;
        thread->work = thread->next[-1].useful;
    }
    struct portions *portions = sweep->portions;
    portions->were_cut = true;
    if (++portions->count == portions->limit)
        sweep->portions = NULL;
}

static bool offer_regions(struct sweep *sweep, struct sweep *taker, uint64_t until)
{
    const struct feeds *feeds = sweep->portions->feeds;
    for (size_t i = 0; i < feeds->live_count; i++) {
        const struct swept_thread *thread = &sweep->threads[feeds->live[i]];
        if (thread->innermost && !thread->innermost->team) // it awaits workers
            return false;
        if (thread->next == thread->end || thread->next->time >= until)
            continue;
        const struct question *end = questions_from(thread->next, thread->end, until);
        if (thread->scope != thread->scopes || thread->innermost || thread->lingers.region ||
            !end[-1].ends_outside)
            return false;
        sweep_offer(taker, sweep_thread(taker, thread->index), thread->next, end);
    }
    return taker->heap.count > 0;
}

bool portions_cut_regions(struct sweep *sweep, struct swept_thread *primary)
{
    const struct portions *portions = sweep->portions;
    if (primary->next < primary->next_cut)
        return false;
    const struct question *end =
        primary->next + MIN(portions->size, (size_t)(primary->end - primary->next));
    while (end > primary->next && !end[-1].ends_outside)
        end--;
    primary->next_cut = end;
    if (end - primary->next < SMALLEST_PORTION)
        return false;
    struct portion *portion = next_portion(sweep);
    if (!offer_regions(sweep, portion->sweep,
                       end < primary->end ? end->time : portions->feeds->horizon)) {
        sweep_withdraw(portion->sweep);
        return false;
    }
    primary->next_cut = primary->next;
    hand_over(sweep, portion);
    return true;
}

// The barriers that a thread has ahead in the window, from the one that it has just passed.
struct series {
    const struct question *questions;
    const struct mark *passed;
    uint32_t ahead;
};

static struct series series_of(const struct portions *portions, const struct swept_thread *thread,
                               size_t most_questions)
{
    const struct feed *feed = &portions->feeds->of_thread[thread->index];
    const struct marks *barriers = &feed->digest.stretch_ends;
    const struct question *questions = feed->queues[TOPIC_TEAMS].first;
    size_t next = (size_t)(thread->next - questions);
    uint32_t passed = marks_up_to(barriers, next);
    if (!passed || barriers->first[passed - 1].index != next)
        return (struct series){questions, barriers->first, 0};
    size_t end = next + MIN(most_questions, (size_t)(thread->end - thread->next));
    struct series series = {questions, &barriers->first[passed - 1],
                            marks_up_to(barriers, end) - passed};
    for (uint32_t low = 0; low < series.ahead;) {
        uint32_t middle = series.ahead - (series.ahead - low) / 2;
        if (series.passed[middle].series == series.passed->series)
            low = middle;
        else
            series.ahead = middle - 1;
    }
    return series;
}

static const struct question *series_end(struct series series, uint32_t count)
{
    return series.questions + series.passed[count].index;
}

bool portions_cut_stretches(struct sweep *sweep, struct region *region)
{
    struct swept_thread *primary = region->primary;
    if (primary->next < primary->next_cut || !region->is_outermost || !region->team ||
        region->members->stretch != region->first_open)
        return false;
    struct series lead = series_of(sweep->portions, primary, sweep->portions->size);
    if (!lead.ahead)
        return false;
    primary->next_cut = series_end(lead, lead.ahead);
    if (primary->next_cut - primary->next < SMALLEST_PORTION)
        return false;
    uint32_t count = lead.ahead;
    for (uint32_t slot = 0; slot < region->count; slot++) {
        uint32_t ahead = series_of(sweep->portions, region->members[slot].thread, SIZE_MAX).ahead;
        count = MIN(count, ahead);
    }
    if (!count)
        return false;

    struct portion *portion = next_portion(sweep);
    portion->region = regions_borrow(portion->sweep, region);
    for (uint32_t slot = 0; slot < region->count; slot++) {
        const struct swept_thread *thread = region->members[slot].thread;
        sweep_offer(portion->sweep, portion->region->members[slot].thread, thread->next,
                    series_end(series_of(sweep->portions, thread, 0), count));
    }
    stretches_move_to(region, region->first_open + count);
    primary->next_cut = primary->next;
    hand_over(sweep, portion);
    return true;
}

void portion_run(struct portion *portion)
{
    sweep_run(portion->sweep);
    if (portion->region)
        regions_give_back(portion->sweep, g_steal_pointer(&portion->region));
}

void portions_close_window(struct portions *portions, struct sweep *sweep)
{
    for (; portions->count; portions->count--)
        for (size_t at = 0; at < portions->feeds->live_count; at++) {
            uint32_t i = portions->feeds->live[at];
            const struct scope *lent = portions->all[portions->count - 1].sweep->threads[i].scopes;
            if (!lent)
                continue;
            struct strand *own = sweep->threads[i].scopes->strand;
            own->path.length += lent->strand->path.length;
            own->since_path += lent->strand->since_path;
            lent->strand->path.length = lent->strand->since_path = 0;
        }
}

void portions_finish(struct portions *portions, struct join *join)
{
    for (size_t i = 0; i < portions->limit && portions->all[i].sweep; i++) {
        sweep_finish(portions->all[i].sweep);
        totals_add(join, &portions->all[i].totals);
        totals_free(&portions->all[i].totals);
    }
    g_free(portions->all);
}
